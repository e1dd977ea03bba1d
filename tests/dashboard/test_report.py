"""`analyze --html`, and the report for a terminal."""

import io
import json
import re
import subprocess

from rich.console import Console

from navtropy.config.settings import Settings
from navtropy.outputs.report.summary import sections
from navtropy.runtime.file_run import FileRun
from tests.support.browser import NARROW, VIEWS
from tests.support.needs import public_data
from tests.support.serving import NAVTROPY


def analyze(log, report):
    return json.loads(
        subprocess.check_output([*NAVTROPY, "analyze", log, "--json", "--html", report])
    )


def test_a_report_needs_no_network_and_every_link_in_it_leads_somewhere(visit, report):
    tab = visit(report, offline=True)
    assert "alerts would have fired" in tab.open("overview", site="shop")
    seen, waiting = set(), [f"#/{view}?site=shop" for view in VIEWS]
    while waiting:
        address = waiting.pop()
        # One link of each shape stands for the rest.
        if (shape := re.sub(r"(page|id|start|end)=[^&]*", r"\1", address)) not in seen:
            seen.add(shape)
            tab.page.evaluate("delete document.querySelector('main').dataset.view")
            tab.page.goto(tab.address + address)
            assert "Nothing to show" not in tab.text(re.match(r"#/(\w+)", address)[1]), address
            links = tab.page.locator("main a")
            waiting += links.evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert len(seen) > len(VIEWS) + 5


def test_a_report_of_a_real_log_is_bounded(visit, tmp_path):
    report = tmp_path / "report.html"
    site = analyze(public_data("nasa-1995-08-01.log.gz"), report)["sites"]["default"]
    tab = visit(report.as_uri(), NARROW)
    for view, text in tab.tour():
        assert "Nothing to show" not in text and not tab.overflows(), view
    assert f"{site['clicks']:,}" in tab.open("overview")
    assert "only the busiest pages" in tab.open("flow", page="/mdss/rarely-seen")
    assert report.stat().st_size < 3_000_000


def printed(run, full):
    console = Console(file=io.StringIO(), width=80)
    for section in sections(run, full):
        console.print(section, crop=False)
    return console.file.getvalue()


def test_the_terminal_report_fits_two_screens_and_leads_with_what_broke(file_run):
    short, full = printed(file_run, False), printed(file_run, True)
    assert short.count("\n") <= 60 < full.count("\n")
    assert re.search(r"Critical .* for \d\d min · about \d+ visitors lost\n +/cart → /check", short)
    assert "(outside)" not in short and "--full" in short
    assert "Site: intl/ja" in full and "Site: intl/ja" not in short


def test_the_terminal_report_never_breaks_a_name(tmp_path):
    name, log = "/" + "a-very-long-part/" * 12, tmp_path / "clicks.csv"
    rows = (f"{n // 2},{name}p{n % 3},{1_800_000_000 + n}\n" for n in range(40))
    log.write_text("user,page,ts\n" + "".join(rows))
    assert f" {name}p1\n" in printed(FileRun([log], Settings()), False)
