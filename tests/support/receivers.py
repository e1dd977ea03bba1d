"""Things on loopback that alerts are pushed to."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import orjson

from tests.support.needs import ROOT, program
from tests.support.processes import free_port, running


@contextlib.contextmanager
def webhook(service=None, tls=None):
    """A server that gives its `answers` in turn, and then keeps what it has `taken`.

    An answer is a status, or a status, a text and headers. A `service` of `tests.support.services`
    checks each message, and what it would show to people is in `shown`.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.paths.append(self.path)
            answer = server.answers.pop(0) if server.answers else self.take(body)
            status, text, headers = (answer, "", {}) if isinstance(answer, int) else answer
            self.send_response(status)
            for name, value in {"Location": "/elsewhere", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        def take(self, body):
            try:
                assert self.headers["Content-Type"] == "application/json"
                status, shown = service(self.path, body) if service else (200, None)
            except (AssertionError, KeyError, TypeError, ValueError) as error:
                server.refused.append((body, error))
                return 400, "invalid_payload", {}
            server.shown.append(shown)
            server.taken.append(body)
            return status

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.paths, server.refused = [], [], []
        server.taken, server.shown = [], []
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            assert server.refused == []


@contextlib.contextmanager
def alertmanager(folder, pager, slack=None, discord=None):
    """The URL of a real Alertmanager with the shipped templates, which notifies these URLs."""
    route = {
        "receiver": "pager",
        "group_by": ["..."],
        "group_wait": "0s",
        "group_interval": "1s",
    }
    receiver = {"name": "pager", "webhook_configs": [{"url": pager, "send_resolved": True}]}
    if slack:
        receiver["slack_configs"] = [{"api_url": slack, "send_resolved": True}]
    if discord:
        receiver["discord_configs"] = [{"webhook_url": discord}]
    templates = [str(ROOT / "config" / "alertmanager" / "navtropy.tmpl")]
    config, port = folder / "alertmanager.yml", free_port()
    config.write_bytes(
        orjson.dumps({"templates": templates, "route": route, "receivers": [receiver]})
    )
    command = [
        program("prometheus-alertmanager", "alertmanager"),
        f"--config.file={config}",
        f"--storage.path={folder / 'alertmanager'}",
        f"--web.listen-address=127.0.0.1:{port}",
        "--cluster.listen-address=",
    ]
    with running(command, folder / "alertmanager.out", port):
        yield f"http://127.0.0.1:{port}"
