"""The file source: every line once, whatever rotation does to the files."""

import logging
import time
from collections.abc import Sequence, Set
from dataclasses import asdict

from navtropy.sources.files.finding import Kin, Pattern
from navtropy.sources.files.identity import TAIL_BYTES, Head, Stream, Streams, begins, checksum
from navtropy.sources.files.logfile import LogFile
from navtropy.sources.files.watching import WatchedFiles
from navtropy.sources.framing.layout import RecordLayout
from navtropy.sources.lines import CHUNK, FIRST_CHUNK, MAX_LINE, RecordCutter
from navtropy.sources.source import Chunk, Position, Progress

log = logging.getLogger(__name__)

FORGET_AFTER = 3600.0
"""Seconds for which a stream that no file holds may still turn up, as a copy or packed."""

_CAUGHT_UP, _REMOVED = Progress(behind=False), Progress(behind=False, removed=True)


class FileFollower:
    lag_unit = "bytes"

    def __init__(self, specs: Sequence[str], position: Position | None) -> None:
        saved = position or {"patterns": [], "streams": [], "begun": 0, "predating": []}
        patterns = [Pattern(spec) for spec in specs]
        self.name = specs[0] if len(specs) == 1 else "files"
        self.reachable = True
        self._patterns = self._unmatched = patterns
        self._streams = Streams(Stream(**fields) for fields in saved["streams"])
        self._begun: int = saved["begun"]
        self._predating: list[Head] = list(saved["predating"])
        self._unread: dict[LogFile, Stream] = {}
        self._sampled: set[str] = set()
        self._files = WatchedFiles(patterns)
        self._leave_history([p for p in patterns if p.text not in saved["patterns"]])
        self._survey()
        self._files.start()
        if self.fault:
            log.warning("waiting, because %s", self.fault)

    @property
    def fault(self) -> str | None:
        """A file that has been read may be absent for a while, as between two deliveries."""
        for fault in self._files.faults.values():
            return fault
        self._unmatched = [
            pattern
            for pattern in self._unmatched
            if not any(pattern.covers(file.path) for file in self._files)
        ]
        return next((f"{pattern.text} does not exist" for pattern in self._unmatched), None)

    def poll(self, paused: Set[str]) -> list[Chunk]:
        self._survey()
        turn = {s: file for file, s in reversed(self._unread.items()) if s.id not in paused}
        share = max(FIRST_CHUNK, CHUNK // max(len(turn), 1))
        chunks = []
        for stream in self._streams if turn else ():
            if file := turn.get(stream):
                size = share if stream.id in self._sampled else FIRST_CHUNK
                try:
                    chunks.append(self._read(file, stream, size))
                    self._files.used(file)
                except OSError as error:
                    self._files.failed(file, error)
        self.reachable = not self._files.faults
        return [chunk for chunk in chunks if chunk]

    def streams(self) -> dict[str, Progress]:
        progress = {s.id: _REMOVED if s.missing_since else _CAUGHT_UP for s in self._streams}
        for file, stream in self._unread.items():
            progress[stream.id] = Progress(behind=True, lag=file.lag(stream.offset))
        return progress

    def position(self) -> Position:
        return {
            "patterns": [pattern.text for pattern in self._patterns],
            "streams": [asdict(stream) for stream in self._streams],
            "begun": self._begun,
            "predating": [list(head) for head in self._predating],
        }

    def saved(self, latest: Position, oldest: Position) -> None:
        """The files are not ours to tidy."""

    def close(self) -> None:
        self._files.close()

    def _leave_history(self, patterns: Sequence[Pattern]) -> None:
        """Files rotated before a pattern was first followed were not asked for. Later ones are."""
        files, heads = WatchedFiles(patterns), {}
        for file in files.relist(set()):
            try:
                heads[file] = file.read_head()
            except OSError as error:
                files.failed(file, error)
            file.close()
        named = [head for file, head in heads.items() if file.kin == Kin.NAMED]
        self._predating += [
            head
            for file, head in heads.items()
            if head
            and file.kin < Kin.NAMED
            and not any(begins(head, other) for other in named)
            and not self._streams.match(head, file.size)
        ]

    def _survey(self) -> None:
        """Bring up to date which file holds which stream, and which have more to read."""
        listing = self._files.listing_due
        inodes = {stream.inode for stream in self._streams} if listing else set()
        for file in self._files.relist(inodes) if listing else self._files.open_files:
            try:
                if file.changed():
                    self._examine(file)
                    self._files.used(file)
            except OSError as error:
                self._files.failed(file, error)
        if listing:
            self._forget()

    def _examine(self, file: LogFile) -> None:
        head = file.read_head()
        if head != file.head:
            if not begins(file.head, head):  # Truncated, so a copy may have been made.
                self._files.list_soon()
                file.rewind()
            file.head, file.stream, file.ruled_out = head, None, set()
        if head and not file.stream:
            file.stream = self._identify(file)
        self._mark(file, unread=bool(file.stream and file.reaches_past(file.stream.offset)))

    def _identify(self, file: LogFile) -> Stream | None:
        if file.kin < Kin.NAMED and any(begins(file.head, old) for old in self._predating):
            return None
        if stream := self._streams.match(file.head, file.size, file.ruled_out):
            stream.head = max(stream.head, file.head, key=len)
        elif file.kin > Kin.NEIGHBOUR:
            self._begun += 1
            stream = Stream(f"{file.path}#{self._begun}", file.head, inode=file.status.st_ino)
            self._streams.add(stream)
        return stream

    def _mark(self, file: LogFile, *, unread: bool) -> None:
        file.unread = unread
        if unread and file.stream:
            self._unread[file] = file.stream
        else:
            self._unread.pop(file, None)

    def _read(self, file: LogFile, stream: Stream, size: int) -> Chunk | None:
        """One read takes the new bytes and those before them, which show it is the same file."""
        overlap = min(stream.offset, TAIL_BYTES)
        piece = file.read(stream.offset - overlap, overlap + size)
        if piece is None:
            return None
        data, ended = piece
        if file.read_head() != file.head:
            self._examine(file)
            return None
        if len(data) < overlap:  # A copy that stops short of what has been read.
            self._mark(file, unread=False)
            return None
        if checksum(data[:overlap]) != stream.tail:
            file.ruled_out.add(stream.id)
            file.stream = None
            self._examine(file)
            return None
        cutter = RecordCutter(stream.id, RecordLayout(**stream.layout), skipping=stream.skipping)
        chunk = cutter.cut(data[overlap:], last=ended)
        end, more = len(data) - len(cutter.waiting), len(data) == overlap + size
        if more and end == overlap:
            return self._read(file, stream, MAX_LINE + 1)
        stream.offset += end - overlap
        stream.tail = checksum(data[max(end - TAIL_BYTES, 0) : end])
        stream.skipping, stream.inode = cutter.skipping, file.status.st_ino
        stream.layout = vars(cutter.layout)
        self._sampled.add(stream.id)
        self._mark(file, unread=more)
        return chunk

    def _forget(self) -> None:
        files, now = set(self._files), time.time()
        self._unread = {file: stream for file, stream in self._unread.items() if file in files}
        held = {file.stream for file in files}
        gone = set()
        for stream in self._streams:
            if stream in held or self._files.faults:  # A folder that is away may come back.
                stream.missing_since = None
            elif stream.missing_since is None:
                # A file that is left out of one run keeps its place for the next.
                path = stream.id.rpartition("#")[0]
                stream.missing_since = now if any(p.covers(path) for p in self._patterns) else None
            elif now - stream.missing_since > FORGET_AFTER:
                gone.add(stream.id)
        if gone:
            self._streams = Streams(stream for stream in self._streams if stream.id not in gone)
            self._sampled -= gone
