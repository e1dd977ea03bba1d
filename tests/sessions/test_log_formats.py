"""With the recommended log formats, real servers' logs say which requests are pages."""

import http.client
import os

import pytest

from tests.formats import test_servers as servers
from tests.formats.test_servers import folder  # noqa: F401
from tests.support.needs import ROOT
from tests.support.processes import free_port, running, wait_for
from tests.support.visits import BROWSER, Counted, links_along

CONFIG = ROOT / "config"
PAGE = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate"}
REQUESTS = [
    ("/", None, PAGE),
    ("/cart.html", "/", {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"}),
    ("/cart.html", "/", {"Sec-Fetch-Dest": "iframe", "Sec-Fetch-Mode": "navigate"}),
    ("/cart.html", "/", {"Sec-Fetch-Dest": "empty", "X-Sec-Purpose": "prefetch"}),
    ("/cart.html", "/", {"X-Requested-With": "XMLHttpRequest"}),
    ("/shop/", "/", PAGE),
    ("/caf%C3%A9.html", "/shop/", PAGE),
    ("/shop/", "/", PAGE | {"Cache-Control": "max-age=0"}),
]


def nginx(text, log):
    ours = f"include {CONFIG}/nginx/log_format.conf; access_log {log} navtropy;"
    return text.replace("server {", ours + " server {")


def apache(text, log):
    return f"{text}Include {CONFIG}/apache/log_format.conf\nCustomLog {log} navtropy\n"


def caddy(text, log):
    options, site = text.partition("log {")[0].split("http://")
    return (
        f"{options}import {CONFIG}/caddy/log_format.caddy\nhttp://{site}import navtropy {log}\n}}"
    )


@pytest.mark.parametrize("recommended", [nginx, apache, caddy])
def test_a_recommended_format(recommended, folder):  # noqa: F811
    port, log = free_port(), folder / "navtropy.log"
    command, _ = getattr(servers, recommended.__name__)(folder, port)
    (folder / "conf").write_text(recommended((folder / "conf").read_text(), log))
    home = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with running(command, folder / "output", port, env=home):
        for count, (path, source, more) in enumerate(REQUESTS, 1):
            headers = {"Host": "shop.example", "User-Agent": BROWSER} | more
            headers |= {"Referer": f"https://shop.example{source}"} if source else {}
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("GET", path, headers=headers)
            connection.getresponse().read()
            connection.close()
            wait_for(lambda count=count: log.read_bytes().count(b"HTTP/") == count)
    counted = Counted([line for line in log.read_bytes().splitlines(True) if b"HTTP/" in line])
    assert counted.followed == links_along("/", "/shop/", "/café.html")
    assert counted.dropped == {"script_call": 2, "frame": 1, "prefetch": 1}
