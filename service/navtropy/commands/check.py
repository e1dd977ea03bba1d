"""`navtropy check`: a dry run that shows how a file is read."""

import secrets
from pathlib import Path

from rich.console import Console

from navtropy.clicks.files import display_name, is_parquet, readings
from navtropy.clicks.reader import ClickReader
from navtropy.clicks.survey import Survey
from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError
from navtropy.outputs.report.check import render


def run(path: Path | str, settings: InputSettings) -> None:
    name, survey = display_name(path), Survey()
    reader = ClickReader(settings, secrets.token_bytes(16), name=name)
    for reading in readings(path, reader):
        survey.add(reading, reader.parser.header)
    if not survey.clicks and not survey.dropped:
        raise NavtropyError(f"{name} holds no records")
    Console().print(render(name, survey, "Parquet" if is_parquet(path) else None))
    if not survey.clicks:
        reason, _ = survey.dropped.most_common(1)[0]
        raise NavtropyError(f"{name} holds no click: most of its records are dropped as {reason}")
