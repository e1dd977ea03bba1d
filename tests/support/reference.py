"""The tables of settings and metrics in docs/, made from the code. `make reference` writes them."""

import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import HttpUrl, Secret

from navtropy.alerts.delivery import Notifier
from navtropy.config.section import Section
from navtropy.config.settings import Settings
from navtropy.outputs.metrics.scrape import Scrape
from navtropy.runtime.file_run import FileRun
from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.service import Share
from tests.support.needs import ROOT

MARK = "<!-- `make reference` writes everything below this line. -->\n"

_WORDS = {bool: "boolean", int: "integer", float: "number", Path: "path", HttpUrl: "URL"}
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |\n" for line in lines)


def kind(annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Secret):
        return kind(arguments[0])
    if origin in (Union, UnionType):
        return " or ".join(kind(argument) for argument in arguments if argument is not NoneType)
    if origin is Literal:
        return ", ".join(f"`{argument}`" for argument in arguments)
    if origin in (list, tuple):
        return f"list of {kind(arguments[0])}"
    if origin is dict:
        return "table" if kind(arguments[0]) == "text" else f"table with keys {kind(arguments[0])}"
    return "table" if issubclass(annotation, Section) else _WORDS.get(annotation, "text")


def setting(key, field):
    bounds = [
        f"{sign} {getattr(rule, name):,.10g}"
        for rule in field.metadata
        for name, sign in _BOUNDS.items()
        if hasattr(rule, name)
    ]
    default = "unset" if field.default is None else f"`{json.dumps(field.default, default=str)}`"
    meaning = " ".join(field.description.split())
    return f"`{key}`", ", ".join([kind(field.annotation), *bounds]), default, meaning


def settings_reference():
    return "".join(
        f"\n## `[{name}]`\n\n"
        + table(
            ("Key", "Takes", "Default", "Meaning"),
            (setting(*entry) for entry in type(section).model_fields.items()),
        )
        for name, section in Settings()
    )


def metric_families():
    settings = Settings()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clicks.jsonl")
        path.write_text('{"user": 1, "page": "/", "ts": 1700000000}\n')
        status = replace(FileRun([path], settings).status(), checkpoint=CheckpointStatus())
    service = SimpleNamespace(
        status=lambda: status,
        analyses=dict,
        notifier=Notifier(settings.alerts),
        share=Share(1, owns_sites=True, connected=True),
    )
    return list(Scrape(service).collect())


def metric(family):
    name = family.name + "_total" * (family.type == "counter")
    labels = family.samples[0].labels if family.samples else family._labelnames
    return f"`{name}`", family.type, ", ".join(labels), family.documentation


def metrics_reference():
    return "\n" + table(("Metric", "Type", "Labels", "Meaning"), map(metric, metric_families()))


PAGES = {"configuration.md": settings_reference, "metrics.md": metrics_reference}


def true_text(page):
    written, mark, _ = (ROOT / "docs" / page).read_text().partition(MARK)
    assert mark, f"{page} has lost its mark"
    return written + mark + PAGES[page]()


def fenced(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


if __name__ == "__main__":
    for name in PAGES:
        (ROOT / "docs" / name).write_text(true_text(name))
