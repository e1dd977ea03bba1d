"""From a URL to the name of its page."""

import re
import unicodedata
from collections.abc import Sequence
from urllib.parse import quote, unquote_to_bytes, urlsplit

from navtropy.clicks.batch import OTHER, OUTSIDE
from navtropy.clicks.drops import Drop
from navtropy.clicks.masking import masked
from navtropy.config.input import InputSettings

MAX_PATH = 2048

_ASSETS = frozenset(
    """
    css js mjs cjs map wasm json jsonld webmanifest xml xsl txt csv vtt srt ics
    png jpg jpeg jpe gif webp avif svg svgz ico cur bmp tif tiff xbm heic
    woff woff2 ttf otf eot mp3 mp4 m4a m4s m4v m3u8 mpd ts ogg ogv webm wav flac aac avi mov mpg
    mpeg flv swf wmv pdf ps doc docx xls xlsx ppt pptx epub zip gz tgz bz2 xz zst tar rar 7z
    exe msi dmg iso apk deb rpm jar bin axd
    """.split()  # noqa: SIM905
)
_BY_ENDING = {
    **dict.fromkeys(_ASSETS, Drop.ASSET),
    **dict.fromkeys(("rss", "atom", "rdf"), Drop.FEED),
}
_BY_LAST_SEGMENT = {
    **dict.fromkeys(("feed", "rss", "rss2", "atom", "feed.xml", "rss.xml", "atom.xml"), Drop.FEED),
    **dict.fromkeys(
        ("beacon", "piwik.php", "matomo.php", "admin-ajax.php", "wp-cron.php", "xmlrpc.php"),
        Drop.BEACON,
    ),
}
_NOT_PAGES_AT_ROOT = re.compile(
    r"/(?:(?P<HEALTH_CHECK>(?:api/|-/|_)?(?:healthz?|healthy|health[-_]?check|livez|readyz|ping)"
    r"|-/ready|metrics|server-status|(?:nginx|stub)_status|actuator/.*)"
    r"|(?P<BEACON>(?:[gjr]/)?collect|(?:cdn-cgi|wp-json|socket\.io|_vercel)/.*)"
    r"|(?P<ASSET>\.well-known/.*|_next/(?:image|static/.*)))$"
)

_ABSOLUTE = re.compile(rb"[a-zA-Z][a-zA-Z0-9+.-]*://[^/]*")
_ESCAPES = re.compile(rb"(?:%(?!2[fF35]|3[fF])[0-9a-fA-F]{2})+|%2f|%3f")
_SESSION_PARAMETER = re.compile(r"(?i);(?:jsessionid|phpsessid|sid)=[^/]*")
_NUMBER = re.compile(r"/[0-9]+(?![^/])")
_YEAR, _DAY = "(?:199[0-9]|20[0-4][0-9])", "(?:0?[1-9]|[12][0-9]|3[01])"
_MONTH = "(?:0[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"(?i)/{_YEAR}([/-])(?:(?:{_MONTH}|[1-9])\1{_DAY}|({_MONTH}))(?![^/])")
_INDEX_FILE = re.compile(r"(?i)/(?:index|default)\.(?:s?html?|php|aspx?|jsp)$")


def printable(raw: bytes) -> str:
    """Text that is safe to show: control characters and stray bytes are percent-encoded."""
    text = unicodedata.normalize("NFC", raw.decode(errors="surrogateescape"))
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else quote(c, errors="surrogateescape") for c in text)


def unreserved(name: str) -> str:
    """A name that cannot be taken for one of ours."""
    return quote(name) if name in (OUTSIDE, OTHER) else name


def canonical_path(url: bytes) -> str | None:
    """One spelling for all that mean the same, or None if invalid. The query is already gone."""
    if len(url) > MAX_PATH:
        return None
    if url[:1] != b"/" and (origin := _ABSOLUTE.match(url)):
        try:
            urlsplit(origin[0].decode()).port  # noqa: B018
        except ValueError:
            return None
        url = url[origin.end() :]
    if b"%" in url:
        url = _ESCAPES.sub(_unescaped, url)
    path = printable(url).strip() or "/"
    if ";" in path:
        path = _SESSION_PARAMETER.sub("", path) or "/"
    if path[0] == "/" and ("//" in path or "/." in path):
        kept: list[str] = []
        for segment in (segments := path.split("/")):
            if segment == "..":
                del kept[-1:]
            elif segment not in ("", "."):
                kept.append(segment)
        path = "/".join(["", *kept, *[""] * (segments[-1] in ("", ".", ".."))])
    return path


def _unescaped(escapes: re.Match[bytes]) -> bytes:
    """`/`, `?`, `#` and `%` mean something else once decoded, so they stay as they are."""
    return escapes[0].upper() if escapes[0] in (b"%2f", b"%3f") else unquote_to_bytes(escapes[0])


def route_as_path(url: bytes) -> bytes:
    """`/app/?a=1#/cart?b=2` is `/app/cart?b=2&a=1`."""
    document, _, fragment = url.partition(b"#")
    path, _, query = document.partition(b"?")
    route, _, route_query = fragment.removeprefix(b"!").partition(b"#")[0].partition(b"?")
    folder = _INDEX_FILE.sub("", path.decode("latin-1")).encode("latin-1").rstrip(b"/")
    return folder + route + b"?" + b"&".join(filter(None, (route_query, query)))


class PageRules:
    def __init__(self, settings: InputSettings) -> None:
        self.parameters = sorted(set(settings.query_parameters))
        self._placeholders = set(settings.placeholders)
        self._merge_spellings = settings.merge_spellings
        self._rules = [(re.compile(rule.match), rule.page) for rule in settings.rules]
        self._ignored = [re.compile(pattern) for pattern in settings.ignore_paths]
        self._kept = [re.compile(pattern) for pattern in settings.keep_paths]

    def page(self, url: bytes, requested: bool, values: Sequence[bytes] = ()) -> str | Drop:
        """The page, or why there is none. `values` are those of the allowed query parameters.

        An event is a page view by definition. What was `requested` of a server may not be one.
        """
        path = canonical_path(url)
        if path is None or (values and sum(map(len, values)) > MAX_PATH):
            return Drop.BAD_URL
        if self._ignored and any(pattern.match(path) for pattern in self._ignored):
            return Drop.IGNORED
        if requested and (drop := self._why_no_page(path)):
            return drop
        name = self.name(path)
        if any(values):
            name += "?" + "&".join(
                f"{parameter}={self.masked(printable(unquote_to_bytes(v.replace(b'+', b' '))))}"
                for parameter, v in zip(self.parameters, values, strict=True)
                if v
            )
        return name

    def _why_no_page(self, path: str) -> Drop | None:
        if path[0] != "/":
            return Drop.BAD_URL
        if self._kept and any(pattern.match(path) for pattern in self._kept):
            return None
        path = path.lower()
        if found := _NOT_PAGES_AT_ROOT.match(path):
            return Drop[str(found.lastgroup)]
        last = path.rstrip("/").rpartition("/")[2]
        return _BY_LAST_SEGMENT.get(last) or _BY_ENDING.get(path.rpartition(".")[2])

    def name(self, path: str) -> str:
        """The page of a canonical path."""
        for pattern, page in self._rules:
            if found := pattern.match(path):
                return unreserved(self.masked(found.expand(page)) or "/")
        if "date" in self._placeholders and ("/20" in path or "/199" in path):
            path = _DATE.sub(lambda date: "/{month}" if date[2] else "/{date}", path)
        if "id" in self._placeholders:
            path = _NUMBER.sub("/{id}", path)
        path = self.masked(path) or "/"
        if self._merge_spellings and path[0] == "/":
            path = _INDEX_FILE.sub("", path.lower()).rstrip("/") or "/"
        return unreserved(path)

    def masked(self, text: str) -> str:
        return masked(text, self._placeholders)
