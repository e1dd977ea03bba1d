"""nginx's clicks by each route. The shell commands are those of docs/sources.md."""

import re
import subprocess
from itertools import pairwise

import pytest

from tests.support.needs import ROOT, program
from tests.support.nginx import Nginx
from tests.support.processes import running, wait_for
from tests.support.serving import Served

PAGES = [f"/{section}/{page}" for section in "abcd" for page in "vwxyz"]
BRIEF_HOLD = "[server]\nhold_seconds = 1\n"


@pytest.fixture
def nginx(tmp_path):
    with Nginx(tmp_path / "nginx") as started:
        yield started


def recipe(word, replacements):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/sources.md").read_text(), re.DOTALL)
    (script,) = [block for block in blocks if word in block]
    for old, new in replacements.items():
        assert old in script
        script = script.replace(old, str(new))
    return ["sh", "-ec", script]


def assert_one_trail(service):
    wait_for(lambda: service.total("navtropy_clicks_total") >= len(PAGES))
    wait_for(lambda: sum(service.edges("default").values()) >= len(PAGES))
    assert service.edges("default") == dict.fromkeys(pairwise(["(outside)", *PAGES]), 1)


@pytest.mark.parametrize(
    "directives", [("create", "compress", "delaycompress"), ("copytruncate", "compress")]
)
def test_following_the_log_through_logrotate_and_a_crash(nginx, tmp_path, directives):
    with Served(tmp_path, nginx.log, config=BRIEF_HOLD) as service:
        service.wait_until_ready()
        nginx.visit(PAGES[:5])
        nginx.rotate(directives)
        nginx.visit(PAGES[5:8])
        wait_for(lambda: service.total("navtropy_clicks_total") == 8)
        service.kill()
        for pages in PAGES[8:12], PAGES[12:16]:
            nginx.visit(pages)
            nginx.rotate(directives)
        nginx.visit(PAGES[16:])
        service.start()
        assert_one_trail(service)


def test_shipping_the_log_to_kafka(nginx, broker, tmp_path):
    program("kcat")
    topic = broker.topic(3)
    command = recipe(
        "kcat",
        {"/var/log/nginx/access.log": nginx.log, "broker:9092": broker.address, "clicks": topic},
    )
    with (
        running(command, tmp_path / "kcat.out"),
        Served(tmp_path, broker.url(topic), config=BRIEF_HOLD) as service,
    ):
        service.wait_until_ready()
        nginx.visit(PAGES)
        for _ in range(10):  # Other requests push the last clicks out of kcat's buffer.
            nginx.visit([])
        assert_one_trail(service)


def test_posting_the_log_twice_counts_it_once(nginx, tmp_path):
    program("curl")
    nginx.visit(PAGES)
    with Served(tmp_path, "http", config=BRIEF_HOLD) as service:
        service.wait_until_ready()
        command = recipe("curl", {"/var/log/nginx/access.log.1": nginx.log, "8477": service.port})
        for _ in range(2):
            subprocess.run(command, check=True, cwd=tmp_path)
        assert_one_trail(service)
