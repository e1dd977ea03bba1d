"""The service as a process."""

import json
import signal
import socket
import subprocess
from urllib.parse import quote

import pytest

from navtropy.clicks.batch import OUTSIDE
from navtropy.clicks.users import user_key
from navtropy.runtime.store.folder import FolderStore
from tests.support import oracles
from tests.support.processes import free_port, running, wait_for
from tests.support.serving import NAVTROPY, Served

BRISK = "[server]\nhold_seconds = 0.3\n"
CLICKS = "navtropy_clicks_total"


def append(path, clicks):
    with path.open("a") as file:
        file.write(oracles.json_lines(clicks))


def counted(served, clicks):
    wait_for(lambda: served.total(CLICKS) == clicks, what=f"{clicks} clicks")


def stop(served):
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(60) == 0
    assert "Traceback" not in served.log.read_text()


def refusal(*arguments):
    command = [*NAVTROPY, "serve", "--listen", f"127.0.0.1:{free_port()}", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode
    assert "Traceback" not in result.stderr
    return result.stderr


def test_a_session_goes_on_through_a_kill_and_a_stop(tmp_path):
    log = tmp_path / "events"
    clicks = [(0, "shop", "ann", page) for page in ("/a", "/b", "/c", "/d")]
    append(log, clicks[:2])
    with Served(tmp_path, log, config=BRISK) as served:
        counted(served, 2)
        served.kill()
        append(log, clicks[2:3])
        served.start()
        counted(served, 3)
        assert "state" in refusal("--source", log, "--state", tmp_path / "state")
        stop(served)

        log.unlink()
        append(log, [*clicks[3:], (7200, "later", "bo", "/")])
        served.start()
        counted(served, 5)
        expected = oracles.edges_of(clicks, "shop")
        wait_for(lambda: served.edges("shop") == expected)
        stop(served)

    (tmp_path / "other.toml").write_text('[input]\nuser_cookie = "id"\n')
    changed = ("--source", log, "--state", tmp_path / "state", "--config", tmp_path / "other.toml")
    assert "changes what a site or user is" in refusal(*changed)


def test_sessions_end_while_standard_input_is_quiet(tmp_path):
    served = Served(tmp_path, "-", config=BRISK + "[counts]\nsession_minutes = 0.02\n")
    command = [*NAVTROPY, "serve", "--source", "-", "--config", tmp_path / "navtropy.toml"]
    command += ["--listen", f"127.0.0.1:{served.port}", "--state", tmp_path / "state"]
    with running(command, served.log, stdin=subprocess.PIPE) as served.process:
        served.process.stdin.write(oracles.json_lines([(0, "shop", "ann", "/a")]).encode())
        served.process.stdin.flush()
        wait_for(lambda: served.edges("shop") == {(OUTSIDE, "/a"): 1, ("/a", OUTSIDE): 1})
        stop(served)


@pytest.fixture(scope="module")
def posted(tmp_path_factory):
    config = BRISK + "max_body_bytes = 100000\n"
    with Served(tmp_path_factory.mktemp("posted"), "http", config=config) as served:
        served.wait_until_ready()
        yield served


def post(served, body, **headers):
    return served.client.post("/api/v1/events", content=body, headers=headers)


def site_object(served, site, clicks):
    def current():
        found = json.loads(served.get(f"/api/v1/sites/{quote(site, safe='')}") or "{}")
        return found.get("clicks") == clicks and found

    return wait_for(current)


def test_events_come_as_lines_or_an_array_and_a_resend_counts_once(posted):
    lines = oracles.json_lines([(0, "a/b%", "ann", "/a"), (1, "a/b%", "ann", "/b")])
    array = json.dumps([json.loads(line) for line in lines.splitlines()] + [7], indent=2)
    key = {"Idempotency-Key": "first"}
    assert post(posted, "{torn", **key).status_code == 400
    assert post(posted, lines, **key).json() == {"clicks": 2, "dropped": {}, "duplicate": False}
    assert post(posted, lines, **key).json()["duplicate"]
    assert post(posted, array).json()["dropped"] == {"malformed": 1}
    assert site_object(posted, "a/b%", 4)["pages"] == 2


def test_an_empty_key_is_no_key_and_long_ids_stay_apart(posted):
    for user in (10**20 + 1, 10**20 + 2):
        array = json.dumps([{"site": "long", "user": user, "page": "/", "ts": oracles.START}])
        assert not post(posted, array, **{"Idempotency-Key": ""}).json()["duplicate"]
    assert site_object(posted, "long", 2)["users"] == 2


def test_bad_requests_get_a_reason(posted):
    assert "malformed" in post(posted, "{torn").json()["detail"]
    assert "may be a date" in post(posted, '{"user":1,"page":"/","ts":20270102}').json()["detail"]
    assert "40001 malformed" in post(posted, "[" + "1," * 40_000 + "1]").json()["detail"]
    assert post(posted, "").status_code == 400
    assert post(posted, "[" * 50_000).status_code == 400
    assert post(posted, " " * 100_001).status_code == 413
    assert post(posted, iter([b" " * 60_000] * 2)).status_code == 413
    assert post(posted, "x", **{"Content-Encoding": "gzip"}).status_code == 415
    assert posted.client.get("/api/v1/sites/nowhere").status_code == 404
    assert posted.client.delete("/api/v1/sites/nowhere/users/ann").status_code == 404
    assert posted.client.get("/api/v1/sites", headers={"Host": "evil.example"}).is_client_error
    assert "/api/v1/sites/{site}/edges" in posted.client.get("/openapi.json").json()["paths"]


def test_a_client_that_hangs_up_leaves_no_traceback(posted):
    with socket.create_connection(("127.0.0.1", posted.port)) as client:
        client.sendall(b"POST /api/v1/events HTTP/1.0\r\nContent-Length: 99\r\n\r\n{")
        assert post(posted, "").status_code == 400
    assert post(posted, "").status_code == 400
    assert "Traceback" not in posted.log.read_text()


def test_a_user_is_looked_up_and_then_erased_everywhere(tmp_path):
    ann, secret = "ann/é 100%", "/reset/" + "0123456789abcdef0123" * 2
    clicks = [(n, "shop", user, f"/p{n % 3}") for n in range(12) for user in (ann, "bo")]
    address = f"/api/v1/sites/shop/users/{quote(ann, safe='')}"

    def on_disk(text):
        return any(text in f.read_bytes() for f in (tmp_path / "state").rglob("*") if f.is_file())

    with Served(tmp_path, "http", config=BRISK) as served:
        served.wait_until_ready()
        post(served, oracles.json_lines([*clicks, (12, "shop", "bo", secret)]))
        counted(served, 25)
        user = served.client.get(address).json()
        assert (user["clicks"], user["sessions"], user["entropy"]) == (12, 1, 0)
        assert user["prediction"]["next"][0]["page"] == "/p0"
        stop(served)

        store = FolderStore(tmp_path / "state")
        key = user_key(bytes.fromhex(store.load()["identity"].meta["key"]), "shop", ann)
        store.close()
        assert on_disk(key.to_bytes(8, "little"))
        assert not on_disk(b"ann/")
        assert not on_disk(secret.encode())

        served.start()
        served.wait_until_ready()
        post(served, oracles.json_lines([(13, "shop", ann, "/p0")]))
        assert served.client.delete(address).status_code == 204
        assert not on_disk(key.to_bytes(8, "little"))
        served.kill()
        served.start()
        counted(served, 26)
        assert served.client.get(address).status_code == 404
        assert served.client.get("/api/v1/sites/shop/users/bo").json()["clicks"] == 13


def test_logs_with_no_host_are_named_by_their_source(tmp_path):
    line = '192.0.2.1 - - [01/Aug/1995:02:00:00 -0400] "GET /a HTTP/1.0" 200 1\n'
    logs = [tmp_path / name for name in ("shop.log", "workshop.log", "rest.log")]
    for number, log in enumerate(logs):
        log.write_text(line.replace("/a", f"/a{number}"))
    config = BRISK + '[input.source_sites]\n"shop.log" = "shop"\n"workshop.log" = "work"\n'
    with Served(tmp_path, *logs, config=config) as served:
        counted(served, 3)
        assert served.edges("work") == {(OUTSIDE, "/a1"): 1}
    command = [*NAVTROPY, "analyze", "--quick", "--json", "--config", tmp_path / "navtropy.toml"]
    report = json.loads(subprocess.check_output([*command, *logs]))
    assert list(report["sites"]) == ["default", "shop", "work"]


def test_a_bad_start_gets_one_line(tmp_path):
    assert "name a source" in refusal("--state", tmp_path)
    assert "is a folder" in refusal("--source", tmp_path, "--state", tmp_path / "state")
