"""The middleware in process: no socket is opened, whatever `listen` says."""

import asyncio
import base64
import logging
import stat

import httpx
import pytest
from starlette.responses import PlainTextResponse

from navtropy.config.server import ServerSettings
from navtropy.errors import NavtropyError
from navtropy.outputs.api.access import Access, access_token

EVERYWHERE = {"listen": "0.0.0.0:8477", "token": "sesame"}


def ask(path="/api/v1/sites", headers=None, app=None, **settings):
    settings = ServerSettings(**settings)
    guarded = Access(app or PlainTextResponse("in"), settings, access_token(settings))
    client = httpx.AsyncClient(transport=httpx.ASGITransport(guarded))
    return asyncio.run(client.get(f"http://127.0.0.1:8477{path}", headers=headers))


def basic(pair):
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "LOCALHOST:9000", 200),
        ("Host", "[::1]:8477", 200),
        ("Host", "nav.example", 200),
        ("Host", "other.example:8477", 403),
        ("Host", "localhost.other.example", 403),
        ("Host", "127.0.0.1.other.example", 403),
        ("Host", "other.example@localhost", 403),
        ("Host", "[", 403),
        ("Host", "", 403),
        ("Origin", "http://127.0.0.1:8477", 200),
        ("Origin", "https://nav.example", 200),
        ("Origin", "http://127.0.0.1:3000", 403),
        ("Origin", "https://other.example", 403),
        ("Origin", "null", 403),
        ("Origin", "", 403),
    ],
)
@pytest.mark.parametrize("path", ["/api/v1/sites", "/metrics"])
def test_loopback_refuses_foreign_hosts_and_origins(path, header, value, status):
    assert ask(path, {header: value}, allowed_hosts=["Nav.Example"]).status_code == status


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        ("Bearer sesame", 200),
        ("bearer sesame", 200),
        (basic("anyone:sesame"), 200),
        (basic(":sesame"), 200),
        (basic("sesame:"), 401),
        (basic("anyone:sésame"), 401),
        ("Bearer sesam", 401),
        ("Bearer sésame".encode(), 401),
        ("Basic é".encode(), 401),
        ("Basic a", 401),
        ("sesame", 401),
        ("", 401),
    ],
)
def test_the_token_is_a_bearer_token_or_any_users_password(authorization, status):
    answer = ask(headers={"Authorization": authorization}, **EVERYWHERE)
    assert answer.status_code == status
    assert ("WWW-Authenticate" in answer.headers) == (status == 401)


def test_only_health_and_metrics_are_open_and_under_any_name():
    paths = ["/metrics", "/-/healthy", "/-/ready", "/", "/metrics/x", "/api/v1/events"]
    statuses = [ask(path, {"Host": "navtropy:8477"}, **EVERYWHERE).status_code for path in paths]
    assert statuses == [200, 200, 200, 401, 401, 401]


def test_the_token_does_not_excuse_a_foreign_origin_or_an_unlisted_host():
    token = {"Authorization": "Bearer sesame"}
    assert ask("/", token | {"Origin": "https://other.example"}, **EVERYWHERE).status_code == 403
    listed = EVERYWHERE | {"allowed_hosts": ["nav.example"]}
    assert ask("/", token | {"Host": "other.example"}, **listed).status_code == 403
    assert ask("/metrics", {"Host": "other.example"}, **listed).status_code == 200


def test_a_configured_token_is_needed_on_loopback_too():
    assert ask(token="sesame").status_code == 401


def test_answers_and_refusals_restrain_browsers_and_a_routes_own_policy_stands():
    for answer in ask(), ask(token="sesame"):
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
    own = PlainTextResponse("in", headers={"Content-Security-Policy": "default-src 'none'"})
    assert ask(app=own).headers["Content-Security-Policy"] == "default-src 'none'"


def test_a_token_is_made_once_kept_private_and_never_logged(tmp_path, caplog):
    assert access_token(ServerSettings(state=tmp_path)) is None
    settings, path = ServerSettings(listen="[::]:8477", state=tmp_path), tmp_path / "token"
    with caplog.at_level(logging.INFO):
        token = access_token(settings)
    assert len(token) >= 40
    assert access_token(settings) == token == path.read_text().strip()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert str(path) in caplog.text
    assert token not in caplog.text
    path.write_text("\n")
    with pytest.raises(NavtropyError, match="is empty"):
        access_token(settings)
