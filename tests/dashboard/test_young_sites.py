"""A service from its first moment: no clicks, then a few with hostile names, then gone."""

import getpass
import json
import re
import subprocess
import time

import httpx
from playwright.sync_api import expect

from tests.support.browser import NARROW
from tests.support.needs import ROOT, program
from tests.support.processes import free_port, running, wait_for
from tests.support.serving import NAVTROPY, Served

SITE = "a/b</script><img src=x onerror=alert(1)>#?&%2F"
PAGE = "/<svg/onload=alert(2)></script><!--&amp;\"'"
LONG_PAGE = "/" + "wide-" * 150
QUICK = "[server]\nhold_seconds = 0\n"


def few_clicks():
    start = time.time() - 600
    clicks = [(SITE, user, page) for user in range(10) for page in (PAGE, PAGE, LONG_PAGE)]
    return "".join(
        json.dumps({"site": site, "user": user, "page": page, "ts": start + 10 * step}) + "\n"
        for step, (site, user, page) in enumerate([*clicks, ("one-click", 1, "/")])
    )


def assert_names_stay_text(tab):
    for site in ("one-click", SITE):
        for view, text in tab.tour(site=site):
            assert not re.search("NaN|undefined|null|Nothing to show", text), view
            assert (PAGE in text) == (site == SITE) or view not in ("flow", "pages", "trails")
            assert tab.page.locator("img, [onload], [onerror]").count() == 0
            assert tab.page.input_value("#site") == site
            assert not tab.overflows(), view


def test_from_empty_to_learning_to_gone(visit, tmp_path):
    log = tmp_path / "events.jsonl"
    log.touch()
    with Served(tmp_path, log, config=QUICK) as served:
        served.wait_until_ready()
        tab = visit(f"{served.client.base_url}/", NARROW)
        assert all(text for _, text in tab.tour())
        assert "No clicks yet" in tab.open("overview")
        assert tab.page.is_visible(".chart svg")

        log.write_text(few_clicks())
        expect(tab.page.locator("h1")).to_have_text("Learning what is normal", timeout=120_000)
        wait_for(lambda: served.total("navtropy_clicks_total") == 31)
        assert re.search(r"[\d.]+% of the history", tab.open("overview"))
        assert tab.page.locator(".chart .line").count() > 0
        assert_names_stay_text(tab)
        assert tab.errors == []

        assert "no page is named" in tab.open("flow", page="/absent")
        assert "no click has been counted" in tab.open("overview", site="absent")
        tab.page.click("text=Back to Overview")
        expect(tab.page.locator("h1")).to_have_text("Learning what is normal")

    tab.page.keyboard.press("2")
    expect(tab.page.locator("#lost")).to_contain_text("not answering")
    assert all("Failed to load resource" in error for error in tab.errors)
    tab.errors.clear()


def test_names_stay_text_in_a_saved_report(visit, tmp_path):
    (tmp_path / "events.jsonl").write_text(few_clicks())
    command = [*NAVTROPY, "analyze", "events.jsonl", "--html", "report.html"]
    subprocess.run(command, check=True, cwd=tmp_path, capture_output=True)
    assert_names_stay_text(visit((tmp_path / "report.html").as_uri(), NARROW))


def test_behind_the_shipped_nginx_snippet_with_a_token(visit, tmp_path):
    (tmp_path / "events.jsonl").write_text(few_clicks())
    port, config = free_port(), tmp_path / "nginx.conf"
    with Served(tmp_path, tmp_path / "events.jsonl", config=QUICK + 'token = "sesame"') as served:
        snippet = (ROOT / "config/nginx/navtropy.conf").read_text()
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        config.write_text(f"""
            daemon off; user {getpass.getuser()}; pid nginx.pid; events {{}}
            http {{
                access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{ listen 127.0.0.1:{port}; {snippet.replace("8477", str(served.port))} }}
            }}
        """)
        nginx = [program("nginx"), "-p", tmp_path, "-c", config, "-e", "stderr"]
        subprocess.run([*nginx, "-t"], check=True)
        wait_for(lambda: served.total("navtropy_clicks_total") == 31)

        with running(nginx, tmp_path / "nginx.out", port):
            address = f"http://127.0.0.1:{port}/navtropy/"
            assert httpx.get(address, trust_env=False).status_code == 401
            assert httpx.get(address + "metrics", trust_env=False).status_code == 404
            tab = visit(address, http_credentials={"username": "anyone", "password": "sesame"})
            assert "Paths through /" in tab.open("flow", site="one-click")
