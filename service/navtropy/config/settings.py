"""All settings: defaults, then a TOML file, then the environment, then options."""

import logging
import os
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import orjson
from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from navtropy.config.alerts import AlertSettings
from navtropy.config.beacon import BeaconSettings
from navtropy.config.counts import CountSettings
from navtropy.config.groups import GroupSettings
from navtropy.config.input import InputSettings
from navtropy.config.kafka import KafkaSettings
from navtropy.config.model import ModelSettings
from navtropy.config.section import Section
from navtropy.config.server import ServerSettings
from navtropy.errors import NavtropyError

log = logging.getLogger(__name__)

_PREFIX = "NAVTROPY_"
_MAX_FILE_BYTES = 16 << 20


class Settings(Section):
    server: ServerSettings = Field(default_factory=ServerSettings)
    input: InputSettings = Field(default_factory=InputSettings)
    beacon: BeaconSettings = Field(default_factory=BeaconSettings)
    kafka: KafkaSettings = Field(default_factory=KafkaSettings)
    counts: CountSettings = Field(default_factory=CountSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    groups: GroupSettings = Field(default_factory=GroupSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)


KEYS = {
    f"{table}.{key}": field
    for table, section in Settings()
    for key, field in type(section).model_fields.items()
}
"""Every setting, by its dotted name."""


def load_settings(path: Path | None, **options: dict[str, Any]) -> Settings:
    """`options` are a command's own, by table: `server={"listen": ...}`. None means not given."""
    tables = _read(path) if path else {}
    overrides = list(_environment()) + [
        ("the command line", table, key, value)
        for table, values in options.items()
        for key, value in values.items()
        if value is not None
    ]
    origins: dict[tuple[int | str, ...], str] = {}
    for origin, table, key, value in overrides:
        if isinstance(section := tables.setdefault(table, {}), dict):
            section[key], origins[table, key] = value, origin
    try:
        return Settings.model_validate(tables)
    except ValidationError as error:
        fault = error.errors()[0]
        origin = origins.get(fault["loc"][:2], str(path or "settings"))
        raise NavtropyError(f"{origin}: {_explain(fault)}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise NavtropyError(f"{path} is over 16 MiB, too large for a configuration file")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise NavtropyError(f"cannot read the configuration {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise NavtropyError(f"{path} is not TOML: it is not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise NavtropyError(f"{path} is not TOML: {error}") from None


def _environment() -> Iterator[tuple[str, str, str, Any]]:
    """Other variables share the prefix: Kubernetes, for one, sets NAVTROPY_PORT for a service."""
    for variable, text in os.environ.items():
        if not variable.startswith(_PREFIX) or not text:
            continue
        table, separator, key = variable.removeprefix(_PREFIX).lower().partition("__")
        if separator and get_close_matches(table, Settings.model_fields, cutoff=0.75):
            yield variable, table, key, _value(variable, f"{table}.{key}", text)
        elif (meant := table.replace("_", ".", 1)) in KEYS:
            spelling = _PREFIX + meant.replace(".", "__").upper()
            log.warning("%s is ignored; did you mean %s?", variable, spelling)


def _value(variable: str, name: str, text: str) -> Any:
    default = KEYS[name].default if name in KEYS else None
    if not isinstance(default, list | tuple | dict):
        return text
    if not isinstance(default, dict) and not text.lstrip().startswith("["):
        return [text]
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        example = '{"key": "value"}' if isinstance(default, dict) else '["one", "two"]'
        raise NavtropyError(f"{variable} should be JSON, such as {example}") from None


def _explain(fault: ErrorDetails) -> str:
    """The value is never repeated: it may be a secret, even under a misspelt key."""
    name = ".".join(str(step) for step in fault["loc"] if step != "[key]")
    if fault["type"] == "extra_forbidden":
        moved = [key for key in KEYS if key.endswith(f".{fault['loc'][-1]}")]
        close = moved or get_close_matches(name, [*KEYS, *Settings.model_fields], cutoff=0.7)
        hint = f"did you mean {close[0]}?" if close else "see docs/configuration.md"
        return f"there is no setting {name}; {hint}"
    if fault["type"] in ("tuple_type", "list_type"):
        return f"{name} should be a list, in square brackets"
    if fault["type"] in ("model_type", "dict_type"):
        return f"{name} should be a table"
    return f"{name}: {fault['msg'].removeprefix('Value error, ').removeprefix('Input ')}"
