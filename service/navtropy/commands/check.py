"""`navtropy check`: a dry run that shows how a file is read."""

import secrets
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.console import Console

from navtropy.clicks.files import file_reader, is_parquet, readings
from navtropy.clicks.survey import FileSurvey
from navtropy.commands.options import ConfigOption
from navtropy.config.settings import load_settings
from navtropy.errors import NavtropyError
from navtropy.outputs.report.check import render
from navtropy.runtime.dry_run import DryRun


def check(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", allow_dash=True, help="- is standard input.")
    ],
    config: ConfigOption = None,
) -> None:
    """Show how a file is read: its format, fields, drops by reason and top pages."""
    settings = load_settings(config)
    reader = file_reader(path, settings.input, secrets.token_bytes(16))
    name, survey, run = reader.name, FileSurvey(), DryRun(settings)
    for reading in readings(path, reader):
        survey.add(reading, reader.parser.header)
        if reading.batch.detailed:
            run.add(reading.batch)
        else:
            batch = reading.batch
            survey.add_clicks(zip(batch.page_names, np.bincount(batch.pages).tolist(), strict=True))
    if followed := run.finish():
        survey.add_clicks(followed.pages.most_common())
        survey.dropped += followed.dropped
    if not survey.clicks and not survey.dropped:
        raise NavtropyError(f"{name} holds no records")
    Console().print(render(name, survey, followed, "Parquet" if is_parquet(path) else None))
    if not survey.clicks:
        reason, _ = survey.dropped.most_common(1)[0]
        raise NavtropyError(f"{name} holds no click: most of its records are dropped as {reason}")
