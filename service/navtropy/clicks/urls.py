"""From a URL to the name of its page."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase, digits
from urllib.parse import quote, unquote_to_bytes, urlsplit

from navtropy.clicks.batch import OTHER, OUTSIDE
from navtropy.clicks.drops import Drop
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
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# A domain's name may end in a digit, unless it reads as a version, as in `lib@1.2.beta`.
_EMAIL = re.compile(
    r"(?<![^/])[^/]+(?:@|%2540)(?:[^/@]*[^\W\d_]|(?!v?\d+\.\d)[^/@]+)\.[^\W\d_]{2}[^/]*"
)
_CLASSES = bytes.maketrans(
    (ascii_lowercase + ascii_uppercase + digits).encode(), b"a" * 26 + b"A" * 26 + b"9" * 10
)
_ONE_CLASS = bytes.maketrans(b"A9", b"aa")
_SWITCHES = (b"aA", b"a9", b"A9", b"9a", b"9A")
_SURE_TOKEN = re.compile(r"[A-Za-z0-9]{32}|(?<![A-Za-z0-9])(?=[a-fA-F]*[0-9])[0-9a-fA-F]{16}")
_LONG_WORD = b"a" * 16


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


def _is_token(segment: str) -> bool:
    """Random text switches between cases and digits far more often than any slug."""
    classes = segment.encode().translate(_CLASSES)
    if len(segment) >= 20 and 5 * sum(map(classes.count, _SWITCHES)) > len(segment):
        return True
    return _LONG_WORD in classes.translate(_ONE_CLASS) and bool(_SURE_TOKEN.search(segment))


class PageRules:
    def __init__(self, settings: InputSettings) -> None:
        self.parameters = sorted(set(settings.query_parameters))
        self._placeholders = set(settings.placeholders)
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
        name = self._name(path)
        if any(values):
            name += "?" + "&".join(
                f"{parameter}={self._masked(printable(unquote_to_bytes(v.replace(b'+', b' '))))}"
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

    def _name(self, path: str) -> str:
        for pattern, page in self._rules:
            if found := pattern.match(path):
                return unreserved(self._masked(found.expand(page)) or "/")
        if "id" in self._placeholders:
            path = _NUMBER.sub("/{id}", path)
        return unreserved(self._masked(path))

    def _masked(self, text: str) -> str:
        """Without what may be a secret or name a person."""
        if ("@" in text or "%2540" in text) and "email" in self._placeholders:
            text = _EMAIL.sub("{email}", text)
        if len(text) >= 36 and text.count("-") >= 4 and "uuid" in self._placeholders:
            text = _UUID.sub("{uuid}", text)
        if len(text) >= 16 and "token" in self._placeholders:
            text = "/".join(
                ["{token}" if len(s) >= 16 and _is_token(s) else s for s in text.split("/")]
            )
        return text
