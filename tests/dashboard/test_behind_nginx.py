"""Behind the shipped nginx snippet, with TLS and a token: in Chromium and in Firefox."""

import getpass
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest

from tests.support.browser import OVERFLOWS, TOKEN, VIEWS
from tests.support.firefox import firefox
from tests.support.needs import ROOT, program, unavailable
from tests.support.processes import free_port, running, wait_for
from tests.support.shop_log import FOREIGN_SITE, HEBREW


@pytest.fixture(scope="module")
def address(served, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = "-keyout", folder / "key.pem", "-out", folder / "certificate.pem"
    subprocess.run([program("openssl"), *certificate.split(), *files], check=True)
    snippet = (ROOT / "config/nginx/navtropy.conf").read_text().replace("8477", str(served.port))
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (folder / "nginx.conf").write_text(f"""
        daemon off; user {getpass.getuser()}; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{
                listen 127.0.0.1:{port} ssl;
                ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                {snippet}
            }}
        }}
    """)
    nginx = [program("nginx"), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
    with running(nginx, folder / "nginx.out", port):
        yield f"https://127.0.0.1:{port}/navtropy/"


def test_chromium_opens_a_site_with_a_slash_in_its_name(visit, address):
    with httpx.Client(base_url=address, verify=False, trust_env=False) as client:
        assert client.get("").status_code == 401
        assert client.get("metrics").status_code == 404
    credentials = {"username": "anyone", "password": TOKEN}
    tab = visit(address, http_credentials=credentials, ignore_https_errors=True)
    assert f"Paths through {HEBREW}" in tab.open("flow", site=FOREIGN_SITE, page=HEBREW)


def test_firefox_shows_every_view_and_can_mute(address, served, tmp_path):
    if not Path("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc").exists():
        unavailable("fonts-noto-cjk is not installed")
    address = address.replace("//", f"//anyone:{TOKEN}@")
    with firefox(tmp_path) as browser:

        def shown(view, **params):
            text = browser.open(f"{address}#/{view}?{urlencode(params)}", view)
            assert not re.search(r"NaN|undefined|null|Nothing to show|out of date", text), text
            assert not browser.evaluate(OVERFLOWS), view
            return text

        for view in (*VIEWS, "visitor", "sites"):
            shown(view, site="shop")
        assert "レビュー一覧" in shown("flow", site=FOREIGN_SITE, page=HEBREW)

        [alert] = served.client.get("/api/v1/alerts?site=shop&active=true").json()
        assert "Visitors lost" in shown("alerts", site="shop", id=alert["id"])
        browser.evaluate("document.querySelector('form:has([name=hours]) button').click()")
        [mute] = wait_for(lambda: served.client.get("/api/v1/mutes").json(), 30)
        served.client.delete(f"/api/v1/mutes/{mute['id']}").raise_for_status()
