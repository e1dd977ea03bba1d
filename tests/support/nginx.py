"""A real nginx on loopback, which answers every path, and logrotate for its log."""

import contextlib
import getpass
import subprocess

import httpx

from tests.support.needs import program
from tests.support.processes import free_port, running

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0"


class Nginx:
    def __init__(self, folder):
        folder.mkdir()
        self._folder, self._port = folder, free_port()
        self.log = folder / "access.log"
        self._running = contextlib.ExitStack()

    def __enter__(self):
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        config = self._folder / "nginx.conf"
        config.write_text(f"""
            daemon off; user {getpass.getuser()}; pid nginx.pid; events {{}}
            http {{
                {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                access_log {self.log};
                server {{ listen 127.0.0.1:{self._port}; return 200 page; }}
            }}
        """)
        command = [program("nginx"), "-p", self._folder, "-c", config, "-e", "stderr"]
        output = self._folder / "nginx.out"
        self._process = self._running.enter_context(running(command, output, self._port))
        return self

    def __exit__(self, *error):
        self._running.close()

    def visit(self, pages):
        """One user views these pages. When this returns, the log holds them."""
        address, headers = f"http://127.0.0.1:{self._port}", {"User-Agent": BROWSER}
        with httpx.Client(base_url=address, headers=headers, trust_env=False) as client:
            for page in pages:
                client.get(page).raise_for_status()
            client.head("/")  # A request is logged after its reply, but before the next.

    def rotate(self, directives):
        config = self._folder / "logrotate.conf"
        reopen = ["postrotate", f"kill -USR1 {self._process.pid}", "endscript"]
        lines = ["rotate 9", *directives, *([] if "copytruncate" in directives else reopen)]
        config.write_text("\n".join([f"{self.log} {{", *lines, "}\n"]))
        config.chmod(0o644)
        state = self._folder / "logrotate.state"
        subprocess.run([program("logrotate"), "--force", "--state", state, config], check=True)
