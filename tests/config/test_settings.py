import logging
import re

import pytest

from navtropy.config.settings import Settings, load_settings
from navtropy.errors import NavtropyError
from tests.support.needs import ROOT


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(text=b"", options=None, **variables):
        path = tmp_path / "navtropy.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        for name, value in variables.items():
            monkeypatch.setenv(f"NAVTROPY_{name}", value)
        return load_settings(path, **options or {})

    return load


def test_no_file_gives_the_defaults():
    settings = load_settings(None)
    assert settings == Settings()
    assert (settings.server.host, settings.server.port) == ("127.0.0.1", 8477)


def test_options_beat_variables_which_beat_the_file(load):
    server = load(
        '[server]\nlisten = "localhost:1"\nhold_seconds = 1\ngroup = "file"',
        {"server": {"listen": "[::1]:3", "group": None}},
        SERVER__LISTEN="localhost:2",
        SERVER__HOLD_SECONDS="2",
    ).server
    assert (server.host, server.port, server.hold_seconds, server.group) == ("::1", 3, 2, "file")


def test_variables_hold_lists_tables_and_text_that_looks_like_json(load):
    settings = load(
        SERVER__SOURCES='["a.log", "http"]',
        MODEL__GOALS="/a,b",
        INPUT__FIELDS='{"user": "uid"}',
        SERVER__TOKEN="[123]",
        SERVER__GROUP="7",
        KAFKA__TLS="true",
        INPUT__SITE="",
    )
    assert settings.server.sources == ["a.log", "http"]
    assert settings.model.goals == ("/a,b",)
    assert settings.input.fields == {"user": "uid"}
    assert settings.server.token.get_secret_value() == "[123]"
    assert (settings.server.group, settings.kafka.tls, settings.input.site) == ("7", True, None)


def test_a_byte_order_mark_and_windows_line_ends_are_read(load):
    assert load("\ufeff[model]\r\norder = 2\r\n").model.order == 2


def test_unrelated_variables_change_nothing(load):
    unrelated = {"PORT": "tcp://x:1", "KAFKA": "x", "SERVER_PORT": "1", "BUILD__ID": "2", "": "3"}
    assert load(**unrelated) == Settings()


def test_a_variable_with_one_underscore_is_pointed_out(load, caplog):
    with caplog.at_level(logging.WARNING):
        assert load(SERVER_TOKEN="hunter2").server.token is None
    assert "did you mean NAVTROPY_SERVER__TOKEN?" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("text", "variables", "expected"),
    [
        ("[server]\ntokn = 'hunter2'", {}, "no setting server.tokn; did you mean server.token?"),
        ("[sever]\ntoken = 'hunter2'", {}, "no setting sever; did you mean server?"),
        ("token = 'hunter2'", {}, "did you mean server.token?"),
        ("[server]\nmax_pages = 1", {}, "did you mean counts.max_pages?"),
        ("zebra = 1", {}, "see docs/configuration.md"),
        ("server = 1", {"SERVER__GROUP": "x"}, "server should be a table"),
        ("[server]\nsources = 'a.log'", {}, "server.sources should be a list"),
        ("[server]\ntoken = 'hunter2 too'", {}, "server.token: should be printable"),
        ("[server]\ntoken = ''", {}, "server.token: should be printable"),
        ("[server]\ntoken = 'hunter2", {}, "is not TOML"),
        ("[server]\nallowed_hosts = ['*']", {}, "should be one host name"),
        ("[server]\nhold_seconds = nan", {}, "server.hold_seconds: should be"),
        ("[counts]\nuser_idle_days = inf", {}, "counts.user_idle_days: should be a finite"),
        ("[kafka]\npassword = 'hunter2'", {}, "kafka: sasl, username and password go together"),
        ("[alerts]\nwebhooks = ['ftp://hunter2']", {}, "alerts.webhooks.0"),
        ("[input]\nignore_paths = ['(']", {}, "is not a regular expression"),
        ("[model]".encode("utf-16"), {}, "not UTF-8"),
        ("", {"MODEL__ORDER": "9"}, "NAVTROPY_MODEL__ORDER: model.order: should be less than"),
        ("", {"SEVER__TOKEN": "hunter2"}, "did you mean server?"),
        ("", {"ALERTS__WEBHOOKS": "[hunter2"}, "NAVTROPY_ALERTS__WEBHOOKS should be JSON"),
    ],
)
def test_a_fault_is_one_line_without_the_secret(load, text, variables, expected):
    with pytest.raises(NavtropyError, match=re.escape(expected)) as raised:
        load(text, **variables)
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("listen", ["8477", ":8477", "a:", "a:x", "a:70000", "::1:80", "a:1/b"])
def test_a_bad_address_is_refused(listen):
    with pytest.raises(NavtropyError, match=r"command line: server\.listen: should be HOST:PORT"):
        load_settings(None, server={"listen": listen})


def test_an_unreadable_file_is_named(tmp_path):
    with pytest.raises(NavtropyError, match=r"absent\.toml: No such file"):
        load_settings(tmp_path / "absent.toml")


def test_the_example_loads_with_its_suggestions_switched_on(load):
    example = (ROOT / "config" / "navtropy.toml").read_text()
    assert load(example).server.sources
    assert load(re.sub(r"(?m)^# (\w+ = )", r"\1", example)).input.rules
