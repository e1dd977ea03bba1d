"""The look that the report's parts share. No name is ever cut or broken, so each can be copied."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from navtropy.clicks.batch import OUTSIDE

_MOST_COLUMNS = 110
_LEAST_ROOM = 40


@dataclass(frozen=True)
class Paragraph:
    """Text that wraps at spaces only, and hangs under its own start after a `lead`."""

    text: str
    lead: str = ""
    style: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        printable = "".join(filter(str.isprintable, self.text))
        room = max(min(options.max_width, _MOST_COLUMNS) - len(self.lead), _LEAST_ROOM)
        lines = textwrap.wrap(printable, room, break_long_words=False, break_on_hyphens=False)
        text = self.lead + f"\n{' ' * len(self.lead)}".join(lines)
        yield Text(text, self.style, overflow="ignore")


def title(words: str) -> RenderableType:
    return Group("", Paragraph(words, style="bold"))


def listing(name: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> RenderableType:
    """Figures come first, and the last column takes the rest of the line. No rows give nothing."""
    lines = [headers, *rows]
    if len(lines) == 1:
        return Group()
    widths = [max(len(line[at]) for line in lines) for at in range(len(headers) - 1)]

    def row(cells: Sequence[str]) -> Paragraph:
        lead = "".join(f"  {cell:>{width}}" for cell, width in zip(cells, widths, strict=False))
        return Paragraph(cells[-1], f"{lead}  ", "dim" if cells is headers else "")

    return Group(title(name), *map(row, lines))


def in_words(sentence: str) -> str:
    leaving = sentence.replace(f"→ {OUTSIDE}", "→ leaving the site")
    return leaving.replace(f"{OUTSIDE} →", "entering the site →")
