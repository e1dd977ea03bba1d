"""The patterns, such as `/products/*`, that the name of a page could be one case of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

WILDCARD = "*"
PLAIN, SLUG, LONG_SLUG = 1, 3, 6
"""How strongly a part of a name suggests a template: `cart`, `red-kettle`, `red-oak-kettle`."""

_DEEPEST = 4
_SEPARATORS = re.compile(r"(/|[?&][^/=&]*=)")
_ENDING = re.compile(r"\.[a-zA-Z]{2,5}$")
# Chinese, Japanese and Thai put nothing between words, which are about two characters long.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\s_+.,~-]+")
_DIGIT = re.compile(r"[0-9]")


class PathPattern(NamedTuple):
    text: str
    values: tuple[str, ...]
    """What each wildcard stands for in this name."""
    weights: tuple[int, ...]

    @property
    def plain(self) -> bool:
        return PLAIN in self.weights


def patterns(name: str) -> Iterator[PathPattern]:
    """Those with one wildcard, from the last part back, and then those with two."""
    if name[:1] != "/":
        return
    pieces = _SEPARATORS.split(name) if "?" in name else name.replace("/", "\0/\0").split("\0")
    places: list[tuple[int, int]] = []
    for place in range(len(pieces) - 1, 1, -2):
        value = pieces[place]
        if not value or (value[0] == "{" and value[-1] == "}"):
            continue
        weight = _weight(value)
        if weight == PLAIN and pieces[place - 2] in ("{date}", "{month}"):
            weight = SLUG  # What follows a date is a title, however short.
        # The first part tells a site's sections apart, unless it is plainly a title.
        if place > 2 or weight == LONG_SLUG:
            places.append((place, weight))
            yield PathPattern(_with_wildcards(pieces, place), (value,), (weight,))
        if len(places) == _DEEPEST:
            break
    for place, weight in places[1:3]:
        last, last_weight = places[0]
        values = pieces[place], pieces[last]
        yield PathPattern(_with_wildcards(pieces, place, last), values, (weight, last_weight))


def _weight(value: str) -> int:
    words = len(_WORD.findall(_ENDING.sub("", value) if "." in value else value))
    if words > 2:
        return LONG_SLUG
    return SLUG if words == 2 or _DIGIT.search(value) else PLAIN


def _with_wildcards(pieces: list[str], *places: int) -> str:
    pieces = pieces.copy()
    for place in places:
        pieces[place] = WILDCARD
    return "".join(pieces)
