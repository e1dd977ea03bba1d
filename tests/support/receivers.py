"""Things on loopback that alerts are pushed to."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import orjson

from tests.support.needs import program
from tests.support.processes import free_port, running


@contextlib.contextmanager
def webhook():
    """A server that gives its `answers` in turn and then 200, and keeps what it has `taken`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.answers.pop(0) if server.answers else 200
            server.paths.append(self.path)
            if status == 200:
                server.taken.append(body)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.taken, server.paths = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def alertmanager(folder, pager):
    """The URL of a real Alertmanager, which notifies the webhook at `pager`."""
    route = {"receiver": "pager", "group_wait": "0s", "group_interval": "1s"}
    receiver = {"name": "pager", "webhook_configs": [{"url": pager, "send_resolved": True}]}
    config, port = folder / "alertmanager.yml", free_port()
    config.write_bytes(orjson.dumps({"route": route, "receivers": [receiver]}))
    command = [
        program("prometheus-alertmanager", "alertmanager"),
        f"--config.file={config}",
        f"--storage.path={folder / 'alertmanager'}",
        f"--web.listen-address=127.0.0.1:{port}",
        "--cluster.listen-address=",
    ]
    with running(command, folder / "alertmanager.out", port):
        yield f"http://127.0.0.1:{port}"
