"""A small shop on a real nginx, which can be broken and mended, and its visitors."""

import contextlib
import getpass
import http.client
import random

from navtropy.times import MINUTE, SECOND, to_datetime
from tests.support.needs import program
from tests.support.nginx import BROWSER
from tests.support.processes import free_port, running

SITE = "shop.example"
# The visitors say who they are and what time it is, so that hours pass in a second.
_FORMAT = (
    '$http_x_address - - [$http_x_time] "$request" $status $body_bytes_sent '
    '"$http_referer" "$http_user_agent"'
)


class Shop(contextlib.ExitStack):
    def __init__(self, folder, start):
        super().__init__()
        folder.mkdir()
        self.log, self.time, self.cart = folder / "access.log", start, "/cart"
        self._outage, self._random, self._visitors = folder / "outage", random.Random(0), 0
        kinds, port = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"), free_port()
        (folder / "nginx.conf").write_text(f"""
            daemon off; user {getpass.getuser()}; pid nginx.pid; events {{}}
            http {{
                {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                keepalive_requests 1000000;
                log_format told '{_FORMAT}';
                access_log {self.log} told;
                server {{
                    listen 127.0.0.1:{port};
                    location / {{ return 200 page; }}
                    location /ping {{ access_log off; return 204; }}
                    location /pay {{ if (-f {self._outage}) {{ return 500; }} return 303 /thanks; }}
                }}
            }}
        """)
        command = [program("nginx"), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
        self.enter_context(running(command, folder / "nginx.out", port))
        self._port = port

    def break_payment(self, broken=True):
        self._outage.touch() if broken else self._outage.unlink()

    def run_for(self, minutes):
        """Three visitors a minute, one after another. When this returns, the log holds them."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            for _ in range(3 * minutes):
                self._visit(connection)
                self.time += MINUTE // 3
            self._ask(connection, "GET", "/ping", None, 0)

    def _visit(self, connection):
        self._visitors += 1
        referrer, seconds = None, 0
        for page, chance in ("/", 1), ("/goods", 0.9), (self.cart, 0.7), ("/checkout", 0.8):
            if self._random.random() > chance:
                return
            self._ask(connection, "GET", page, referrer, seconds)
            referrer, seconds = page, seconds + self._random.randint(3, 4)
        if (
            self._random.random() < 0.85
            and self._ask(connection, "POST", "/pay", page, seconds) < 400
        ):
            self._ask(connection, "GET", "/thanks", page, seconds + 1)

    def _ask(self, connection, method, path, referrer, seconds):
        headers = {
            "User-Agent": BROWSER,
            "X-Address": f"198.18.{self._visitors % 251}.{1 + self._visitors // 251}",
            "X-Time": f"{to_datetime(self.time + seconds * SECOND):%d/%b/%Y:%H:%M:%S +0000}",
            "Referer": f"https://{SITE}{referrer}" if referrer else "",
        }
        connection.request(method, path, headers=headers)
        with connection.getresponse() as answer:
            answer.read()
            return answer.status
