"""The live sources, read into batches of clicks."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import asdict, dataclass, field
from typing import Any

from navtropy.clicks import diagnosis
from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.drops import FAULTS
from navtropy.clicks.reader import ClickReader
from navtropy.config.input import InputSettings
from navtropy.runtime.messages import SourceReport
from navtropy.runtime.results import SourceStatus
from navtropy.runtime.store.format import load_message
from navtropy.sources.source import Chunk, Position, Progress, Source
from navtropy.sources.spool import Spool
from navtropy.state.part import Part
from navtropy.times import MINUTE

_PATIENCE = MINUTE  # For an unreachable source, before the others go on without it.

UNUSABLE = FAULTS | {"line_too_long"}
"""The drops of records that could not be understood."""

Positions = Mapping[str, Position]
OpenSources = Callable[[Positions], Mapping[str, Source]]
"""Opens sources at their saved positions. Both are named by the same keys."""


@dataclass
class _Tally:
    """It is saved, so that a restart does not pass for a recovery."""

    records: int = 0
    unusable: int = 0
    since_click: dict[str, int] = field(default_factory=dict)
    advice: str | None = None

    def add(self, batch: ClickBatch) -> None:
        dropped, clicks = batch.dropped, len(batch.times)
        self.records += clicks + dropped.total()
        self.since_click = {} if clicks else dict(Counter(self.since_click) + dropped)
        understood = clicks or dropped.keys() - UNUSABLE
        self.unusable = 0 if understood else self.unusable + dropped.total()
        self.advice = None if understood else self.advice

    def report(self, fault: str | None) -> SourceReport:
        top = Counter(self.since_click).most_common(1)
        return SourceReport(
            records=self.records,
            unused=sum(self.since_click.values()),
            unusable=self.unusable,
            top_drop=f"mostly {top[0][0]}" if top else None,
            advice=self.advice,
            fault=fault,
        )


class SourceSet:
    """Streams are named here by their source's key and their own name."""

    def __init__(
        self,
        opener: OpenSources,
        settings: InputSettings,
        key: bytes,
        saved: Part | None,
    ) -> None:
        self._settings, self._key = settings, key
        self._readers: dict[str, ClickReader] = {}
        self._contexts: dict[str, Any] = saved.meta["contexts"] if saved else {}
        # A source that is left out of one run keeps its place for the next.
        self._positions: dict[str, Position] = saved.meta["positions"] if saved else {}
        self._last_saved: Positions = self._positions
        self.sources = opener(self._positions)
        self.spools = {key: s for key, s in self.sources.items() if isinstance(s, Spool)}
        self._reached_at: dict[str, int] = {}
        tallies = saved.meta["tallies"] if saved else {}
        self._tallies = {key: _Tally(**tallies.get(key, {})) for key in self.sources}

    @property
    def any_reachable(self) -> bool:
        return any(source.reachable for source in self.sources.values())

    def reaches(self, stream: str) -> bool:
        return any(stream.startswith(f"{key} ") and s.reachable for key, s in self.sources.items())

    def read(self, paused: Set[str]) -> Iterator[tuple[str, ClickBatch]]:
        for key, source in self.sources.items():
            own = {name.removeprefix(f"{key} ") for name in paused if name.startswith(f"{key} ")}
            yield from self._batches(key, source.poll(own))

    def drain_spool(self) -> Iterator[tuple[str, ClickBatch]]:
        """At least all that has been posted so far, however fast more comes."""
        for spool in self.spools.values():
            spool.seal()
            waiting = _status(spool).lag
            while waiting > 0 and (chunks := spool.poll(set())):
                waiting -= sum(len(chunk.data) for chunk in chunks)
                yield from self._batches(spool.name, chunks)

    def progress(self, now: int) -> dict[str, Progress]:
        for key, source in self.sources.items():
            if source.reachable or key not in self._reached_at:
                self._reached_at[key] = now
        latest = max(self._reached_at.values())
        progress = {
            f"{key} {stream}": place
            if latest - self._reached_at[key] < _PATIENCE
            else Progress(behind=False)
            for key, source in self.sources.items()
            for stream, place in source.streams().items()
        }
        for stream in self._readers.keys() - progress.keys():
            del self._readers[stream]
        return progress

    def statuses(self) -> list[SourceStatus]:
        return [_status(source) for source in self.sources.values()]

    def reports(self) -> list[SourceReport]:
        return [self._tallies[key].report(source.fault) for key, source in self.sources.items()]

    def save(self) -> Part:
        contexts = self._contexts | {name: r.context() for name, r in self._readers.items()}
        positions = self._positions | {key: s.position() for key, s in self.sources.items()}
        contexts = {name: context for name, context in contexts.items() if context}
        tallies = {key: asdict(tally) for key, tally in self._tallies.items()}
        return Part(meta={"positions": positions, "contexts": contexts, "tallies": tallies})

    def saved(self, part: Part) -> None:
        """This part is safe. A restart may still fall back on the one before it."""
        oldest, latest = self._last_saved, part.meta["positions"]
        for key, source in self.sources.items():
            if key in oldest:
                source.saved(latest[key], oldest[key])
        self._last_saved = latest

    def close(self) -> None:
        for source in self.sources.values():
            source.close()

    def _batches(self, key: str, chunks: list[Chunk]) -> Iterator[tuple[str, ClickBatch]]:
        for chunk in chunks:
            stream = f"{key} {chunk.stream}"
            batch = self._batch(stream, key, chunk)
            batch.dropped.update(chunk.dropped)
            self._tallies[key].add(batch)
            yield stream, batch

    def _batch(self, stream: str, key: str, chunk: Chunk) -> ClickBatch:
        if key in self.spools and chunk.data:
            return ClickBatch.from_part(load_message(chunk.data))
        if stream not in self._readers:
            context = self._contexts.pop(stream, None)
            reader = ClickReader(self._settings, self._key, name=chunk.stream, context=context)
            self._readers[stream] = reader
        reading, tally = self._readers[stream].examine(chunk.data), self._tallies[key]
        self._readers[stream].log_faults(reading)
        dropped = reading.batch.dropped
        if not tally.advice and dropped and not len(reading.rows) and dropped.keys() <= FAULTS:
            cause = diagnosis.not_lines(chunk.data)
            tally.advice = cause or diagnosis.unreadable(reading, self._settings)
        return reading.batch


def _status(source: Source) -> SourceStatus:
    streams = source.streams().values()
    return SourceStatus(
        name=source.name,
        reachable=source.reachable and not source.fault,
        behind=any(place.behind for place in streams),
        lag=sum(place.lag for place in streams),
        lag_unit=source.lag_unit,
    )
