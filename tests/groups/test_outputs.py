import io
import subprocess

from prometheus_client import CollectorRegistry, generate_latest
from rich.console import Console

from navtropy.analysis.groups import GroupAnalysis
from navtropy.config.groups import GroupSettings
from navtropy.outputs.metrics.groups import families
from navtropy.outputs.report.groups import section
from tests.support.needs import program
from tests.support.planted import site_of

NAMES = ["/tea", "/[bold]green", "/pots", "/iron\x1b[2J"]
TWO_KINDS = GroupAnalysis(site_of([[1, 2]] * 60 + [[3, 4]] * 30, 4, NAMES), GroupSettings())
TINY = GroupAnalysis(site_of([[1, 2]], 2), GroupSettings())


def test_metrics_give_sizes_and_entropies_and_pass_promtool():
    class Collector:
        def collect(self):
            return families({"shop": TWO_KINDS, "tiny": TINY})

    registry = CollectorRegistry()
    registry.register(Collector())
    value, second = registry.get_sample_value, {"site": "shop", "group": "2"}
    assert [value("navtropy_user_groups", {"site": site}) for site in ("shop", "tiny")] == [2, 0]
    assert value("navtropy_user_group_users", second) == 30
    assert value("navtropy_user_group_entropy", second) == 0
    assert value("navtropy_page_group_pages", second) == 2
    command = [program("promtool"), "check", "metrics"]
    subprocess.run(command, input=generate_latest(registry), check=True)


def printed(analysis):
    console = Console(file=io.StringIO(), width=120)
    console.print(section(analysis))
    return console.file.getvalue()


def test_the_report_shows_page_names_as_text():
    text = printed(TWO_KINDS)
    assert "/[bold]green 100%, 0%" in text
    assert "\x1b" not in text


def test_the_report_says_when_there_are_no_groups():
    assert printed(TINY) == "No clear groups of users.\n"
