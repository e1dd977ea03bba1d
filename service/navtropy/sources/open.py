"""From what follows `--source` to a source."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from navtropy.config.kafka import KafkaSettings
from navtropy.errors import NavtropyError
from navtropy.sources.files.follower import FileFollower
from navtropy.sources.pipe import Pipe
from navtropy.sources.source import Position, Source
from navtropy.sources.spool import Spool

FILES, HTTP, BEACON = "files", "http", "beacon"


def open_sources(
    specs: Sequence[str], positions: Mapping[str, Position], *, state: Path, kafka: KafkaSettings
) -> dict[str, Source]:
    """The sources, each by the key under which its position is saved.

    All files share one follower, since rotation moves lines from one of their names to another.
    """
    sources: dict[str, Source] = {}
    files = [spec for spec in dict.fromkeys(specs) if _is_file(spec)]
    with contextlib.ExitStack() as opened:
        if files:
            sources[FILES] = FileFollower(files, positions.get(FILES))
            opened.callback(sources[FILES].close)
        for spec in dict.fromkeys(specs):
            if spec not in files:
                sources[spec] = _open(spec, _position(spec, specs, positions), state, kafka)
                opened.callback(sources[spec].close)
        opened.pop_all()
    return sources


def _open(spec: str, position: Position | None, state: Path, kafka: KafkaSettings) -> Source:
    if spec == HTTP:
        return Spool(state / "spool", position)
    if spec == BEACON:
        return Spool(state / "beacon-spool", position, name=BEACON)
    if spec.startswith("kafka://"):
        from navtropy.sources.kafka.source import KafkaSource

        return KafkaSource(spec, kafka, position)
    if spec == "-":
        return Pipe(os.dup(0), "stdin")
    try:
        # Holding a named pipe open for writing too lets its writers come and go.
        return Pipe(
            os.open(spec, os.O_RDWR if Path(spec).resolve().exists() else os.O_RDONLY), spec
        )
    except OSError as error:
        raise NavtropyError(f"cannot read {spec}: {error.strerror}") from error


def _position(spec: str, specs: Sequence[str], saved: Mapping[str, Position]) -> Position | None:
    if spec in saved or not spec.startswith("kafka://"):
        return saved.get(spec)
    # An edited address, with another broker or one more topic, must not count everything again.
    earlier = [key for key in saved if key.startswith("kafka://") and key not in specs]
    return {topic: place for key in earlier for topic, place in saved[key].items()}


def _is_file(spec: str) -> bool:
    if spec in ("-", HTTP, BEACON) or spec.startswith("kafka://"):
        return False
    if not spec or re.match(r"[a-z0-9+]+://", spec):
        raise NavtropyError(
            "a source is a file, a glob, -, http, beacon or kafka://HOST:PORT/TOPIC"
        )
    if os.path.isdir(spec):  # noqa: PTH112  Unlike Path, it does not raise where access is denied.
        raise NavtropyError(
            f"{spec} is a folder; name a file, or a glob such as '{Path(spec, '*.log')}'"
        )
    return os.path.isfile(spec) or not os.path.exists(spec)  # noqa: PTH110, PTH113
