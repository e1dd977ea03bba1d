"""`navtropy compare`, the release gate."""

import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from typer import Argument, BadParameter, Exit, Option

from navtropy.commands.client import Client, UrlOption
from navtropy.commands.options import ConfigOption, SiteOption, time_option
from navtropy.errors import NavtropyError
from navtropy.terminal import printable
from navtropy.times import SECOND

STATUSES = {"no_harm": 0, "harm": 3, "too_few": 4}
POLL_SECONDS = 30
_ALL_STEPS = 1 << 31


def _text(name: str, metavar: str, help: str) -> Any:
    return Option(name, metavar=metavar, help=help)


def compare(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE...]", allow_dash=True, help="With none, the service is asked."),
    ] = None,
    at: Annotated[str | None, _text("--at", "TIME", "When it changed: ISO 8601 or now-2h.")] = None,
    since: Annotated[str | None, _text("--since", "TIME", "By default a day before --at.")] = None,
    until: Annotated[str | None, _text("--until", "TIME", "By default the latest click.")] = None,
    segment: Annotated[str | None, _text("--segment", "FIELD", "Such as release.")] = None,
    candidate: Annotated[str | None, _text("--candidate", "VALUE", "The value on trial.")] = None,
    baseline: Annotated[str | None, _text("--baseline", "VALUE", "By default all others.")] = None,
    wait: Annotated[
        str | None, _text("--wait", "SPAN", "Ask the service for up to so long, until it can tell.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the verdict as JSON.")] = False,
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Judge a release. Exit status 0: no harm; 3: harm; 4: too few visitors to tell."""
    import orjson

    from navtropy.gate.models import Question
    from navtropy.simulation.notation import duration

    times = {"at": time_option(at), "since": time_option(since), "until": time_option(until)}
    asked = times | {"segment": segment, "candidate": candidate, "baseline": baseline}
    if fault := Question.model_validate(asked).fault():
        raise BadParameter(re.sub(r"`(\w+)`", r"--\1", fault))
    if files and wait:
        raise BadParameter("--wait is for a running service, and files do not change")
    if files:
        verdict = _of_files(files, config, site, asked)
    else:
        verdict = _patiently(_asker(Client(url, config), site, asked), duration(wait or "0s"))
    if json:
        layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        sys.stdout.buffer.write(orjson.dumps(verdict, option=layout))
    else:
        print(*map(printable, _lines(verdict)), sep="\n")
    raise Exit(STATUSES[verdict["verdict"]])


def _of_files(files: list[Path], config: Path | None, site: str | None, asked: Any) -> Any:
    from navtropy.config.settings import load_settings
    from navtropy.gate.models import Question
    from navtropy.runtime.file_run import FileRun

    status = FileRun(files, load_settings(config, counts={"max_steps": _ALL_STEPS})).status()
    verdict = status.steps.compare(_chosen(site, status.totals.sites), Question(**asked))
    return verdict.model_dump(mode="json")


def _asker(client: Client, site: str | None, asked: Any) -> Callable[[], Any]:
    name = _chosen(site, [each["name"] for each in client.get("sites")])
    return lambda: client.get(f"sites/{quote(name, safe='')}/gate", **asked)


def _patiently(ask: Callable[[], Any], span: int) -> Any:
    deadline = time.monotonic() + span / SECOND
    while (verdict := ask())["verdict"] == "too_few" and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(left, POLL_SECONDS))
    return verdict


def _chosen(site: str | None, sites: Iterable[str]) -> str:
    names = list(sites)
    if not names:
        raise NavtropyError("no click has been counted yet")
    if site in names or (site is None and len(names) == 1):
        return site or names[0]
    raise NavtropyError(f"choose a site with --site: {', '.join(names[:10])}")


def _lines(verdict: Any) -> Iterable[str]:
    yield verdict["summary"]
    for role in ("baseline", "candidate"):
        side = verdict[role]
        period = f"{side['start'][:16]} to {side['end'][:16]} UTC".replace("T", " ", 2)
        yield f"  {role.capitalize()}: {side['name']}, {side['sessions']:,} sessions, {period}"
    for link in verdict["harmed"]:
        yield f"  Harmed: {link['text']}, up to {link['until'][:16].replace('T', ' ')}"
    for link in () if verdict["harmed"] else verdict["undecided"]:
        yield f"  Undecided: {link['text']}"
