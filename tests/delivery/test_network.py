"""Proxies, certificates and rate limits between navtropy and a receiver."""

import contextlib
import select
import socket
import socketserver
import ssl
import subprocess
import threading

import pytest

from navtropy.alerts.delivery.endpoint import Endpoint
from navtropy.alerts.delivery.formats.webhook import Webhook
from navtropy.config.receivers import ReceiverSettings
from tests.support.needs import program
from tests.support.notifying import OPEN, deliver, started
from tests.support.processes import wait_for
from tests.support.receivers import webhook


def post(url):
    with contextlib.closing(Endpoint(Webhook(ReceiverSettings(url=url), None))) as endpoint:
        return endpoint.post({})


@contextlib.contextmanager
def socks_proxy(target):
    """SOCKS 5 without a password, which connects to `target` only. None makes it talk nonsense."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(64)
            if not target:
                client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
                return
            client.sendall(b"\5\0")
            server.ports.append(int.from_bytes(client.recv(64)[-2:]))
            client.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(target.server_address) as far:
                other = {client: far, far: client}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.ports, server.address = [], f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_a_socks_proxy_is_used(hook, monkeypatch):
    with socks_proxy(hook) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
        with started(webhooks=[hook.url]) as notifier:
            deliver(notifier, OPEN)
    assert (proxy.ports, len(hook.taken)) == ([hook.server_port], 1)


def test_an_http_proxy_is_used_unless_no_proxy_names_the_host(hook, monkeypatch):
    with webhook() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert post(f"{hook.url}/a") is None
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert post(f"{hook.url}/b") is None
    assert (proxy.paths, hook.paths) == ([f"{hook.url}/a"], ["/b"])


@pytest.mark.parametrize("scheme", ["socks4", "socks5"])
def test_a_proxy_that_cannot_be_used_is_a_failure_like_any_other(hook, monkeypatch, caplog, scheme):
    with socks_proxy(None) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://ann:hunter2@{proxy.address}")
        with started(webhooks=[hook.url]) as notifier:
            [receiver] = notifier.receivers
            notifier.offer([OPEN])
            wait_for(lambda: receiver.failures > 1)
    assert "proxy" in receiver.failure.reason.lower()
    assert (len(receiver.waiting), hook.paths) == (1, [])
    assert "hunter2" not in caplog.text


def test_an_authority_in_the_systems_store_is_trusted(tmp_path, monkeypatch):
    def certificate(name):
        key, path = tmp_path / f"{name}.key", tmp_path / name / "certificate.pem"
        path.parent.mkdir()
        options = "-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        names = f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        request = ["req", *options.split(), *names.split(), "-keyout", key, "-out", path]
        for command in (request, ["rehash", path.parent]):
            subprocess.run([program("openssl"), *command], check=True, capture_output=True)
        return path, key

    (ours, key), (other, _) = certificate("ours"), certificate("other")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(ours, key)
    # With this set, httpx alone would look in no folder.
    monkeypatch.setenv("SSL_CERT_FILE", str(other))
    with webhook(tls=tls) as hook:
        assert post(hook.url).reason.startswith("its certificate is not trusted: self")
        monkeypatch.setenv("SSL_CERT_DIR", str(ours.parent))
        assert post(hook.url) is None


def test_a_rate_limit_says_how_long_to_wait(hook):
    hook.answers = [(429, "", {"Retry-After": wait}) for wait in ("30", "tomorrow")]
    assert [post(hook.url).retry_seconds for _ in range(2)] == [30, 0]


def test_a_closed_port_is_named_as_such():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert post(f"http://127.0.0.1:{closed.getsockname()[1]}").reason == "Connection refused"
