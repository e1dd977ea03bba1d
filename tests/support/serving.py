"""`navtropy serve` as a process that can be killed and started again."""

import contextlib
import csv
import io
import os
import sys
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import free_port, running, wait_for

NAVTROPY = [sys.executable, "-m", "navtropy"]


def edge_counts(text, site):
    rows = csv.DictReader(io.StringIO(text))
    return {(row["from"], row["to"]): int(row["count"]) for row in rows if row["site"] == site}


class Served:
    def __init__(self, folder, *sources, config="", stdin=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.log = folder / "navtropy.out"
        self.client = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}", timeout=60, trust_env=False
        )
        (folder / "navtropy.toml").write_text(config)
        self._command = [
            *(*NAVTROPY, "serve", "--config", folder / "navtropy.toml"),
            *("--listen", f"127.0.0.1:{self.port}", "--state", folder / "state"),
            *(f"--source={source}" for source in sources),
        ]
        self._stdin = stdin
        self._running = contextlib.ExitStack()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
        self.client.close()

    def start(self):
        self.process = self._running.enter_context(
            running(self._command, self.log, stdin=self._stdin)
        )

    def kill(self):
        self._running.close()

    def wait_until_ready(self):
        wait_for(lambda: self.get("/-/ready") is not None, what="navtropy to be ready")

    def get(self, path):
        """The body, or None while the service has no answer."""
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(httpx.TransportError):
            reply = self.client.get(path)
            return reply.text if reply.is_success else None

    def total(self, name):
        """The sum of one metric's samples."""
        lines = [line for line in (self.get("/metrics") or "").split("\n") if line.startswith(name)]
        families = text_string_to_metric_families("\n".join(lines))
        return sum(s.value for family in families for s in family.samples if s.name == name)

    def edges(self, site):
        return edge_counts(self.get(f"/api/v1/sites/{site}/edges") or "", site)

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
