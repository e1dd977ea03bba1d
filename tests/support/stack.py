"""The services of docker-compose.yml as plain processes, with only their addresses changed."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
from functools import cache

import httpx
import yaml

from tests.support.kafka import jars
from tests.support.needs import ROOT, program
from tests.support.processes import free_port, running
from tests.support.serving import NAVTROPY

_PORTS = ("8477", "9090", "9092", "9093", "19092", "29093")
_ADDRESS = re.compile(rf"[\w.]+:({'|'.join(_PORTS)})\b")
_VARIABLE = re.compile(r"\$\{\w+:-(.*?)}")
_FOLDER = re.compile(r"(?:^|(?<==))(?=/(?:etc|var/lib|prometheus|alertmanager)\b)")


@cache
def services():
    """Those of every profile, as `docker compose config` resolves them."""
    command = [program("docker-compose"), "--env-file", os.devnull, "--profile", "*", "config"]
    return json.loads(subprocess.check_output([*command, "--format=json"], cwd=ROOT))["services"]


@cache
def launch(name):
    """A service's command and environment, read without Compose, with no variables set."""
    text = _VARIABLE.sub(r"\1", (ROOT / "docker-compose.yml").read_text())
    service = yaml.safe_load(text)["services"][name]
    command, values = service.get("command", []), service.get("environment", {})
    environment = {key: "" if value is None else str(value) for key, value in values.items()}
    return shlex.split(command) if isinstance(command, str) else command, environment


def rule_selectors():
    """Every series that the shipped rules read."""
    groups = yaml.safe_load((ROOT / "config/prometheus/rules.yml").read_text())["groups"]
    expressions = "\n".join(rule["expr"] for group in groups for rule in group["rules"])
    return set(re.findall(r"\b(?:navtropy_\w+|up\b)(?:{.*?})?", expressions))


class Stack(contextlib.ExitStack):
    """Every host is loopback, every port a free one, and `folder` stands for the root."""

    def __init__(self, folder):
        super().__init__()
        self.folder, free = folder, set()
        while len(free) < len(_PORTS):
            free.add(free_port())
        self.ports = dict(zip(_PORTS, free, strict=True))
        for name in ("prometheus", "alertmanager"):
            for file in shutil.copytree(ROOT / "config" / name, folder / "etc" / name).glob(
                "*.yml"
            ):
                file.write_text(self.moved(file.read_text()))

    def moved(self, text):
        text = _ADDRESS.sub(lambda match: f"127.0.0.1:{self.ports[match[1]]}", text)
        return _FOLDER.sub(str(self.folder), text)

    def get(self, port, path, **options):
        """The JSON answer, or None while there is none."""
        with contextlib.suppress(httpx.TransportError):
            url = f"http://127.0.0.1:{self.ports[port]}{path}"
            reply = httpx.get(url, trust_env=False, timeout=60, **options)
            return reply.json() if reply.is_success else None

    def query(self, expression):
        answer = self.get("9090", "/api/v1/query", params={"query": expression})
        return answer["data"]["result"] if answer else []

    def start_monitoring(self):
        for name, port, *programs in (
            ("alertmanager", "9093", "prometheus-alertmanager", "alertmanager"),
            ("prometheus", "9090", "prometheus"),
        ):
            listen = f"--web.listen-address=127.0.0.1:{self.ports[port]}"
            self._run(name, [program(*programs), *self._command(name), listen], port)

    def start_navtropy(self, name, command=None, port=None):
        """With the environment of that service, and its command unless another is given."""
        command = map(self.moved, command) if command else self._command(name)
        scratch = {"TMPDIR": str(self.folder)}
        environment = os.environ | self._environment(name) | scratch
        return self._run(name, [*NAVTROPY, *command], port, env=environment)

    def start_kafka(self):
        """The image turns KAFKA_A_B into the property a.b, and formats the storage."""
        properties = self.folder / "server.properties"
        properties.write_text(
            "".join(
                f"{name.removeprefix('KAFKA_').lower().replace('_', '.')}={value}\n"
                for name, value in self._environment("kafka").items()
            )
        )
        java = [program("java"), "-Xmx400m", "-XX:TieredStopAtLevel=1", "-cp", f"{jars()}/*"]
        storage = ["kafka.tools.StorageTool", "format", "-t", "A" * 21 + "w", "-c", properties]
        subprocess.run([*java, *storage], check=True, stdout=subprocess.DEVNULL)
        self._run("kafka", [*java, "kafka.Kafka", properties], "19092")

    def option(self, name, flag):
        command = self._command(name)
        return command[command.index(flag) + 1]

    def _command(self, name):
        return [self.moved(word) for word in launch(name)[0]]

    def _environment(self, name):
        return {key: self.moved(value) for key, value in launch(name)[1].items()}

    def _run(self, name, command, port, **options):
        log = self.folder / f"{name}.log"
        return self.enter_context(running(command, log, self.ports.get(port), **options))
