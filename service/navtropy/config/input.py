"""The `[input]` table."""

import re
from ipaddress import ip_network
from typing import Annotated, Any, Literal, Self, cast, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from navtropy.config.section import Section


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


def _network(text: str) -> str:
    return str(ip_network(text, strict=False))


def _zone(text: str) -> str:
    try:
        return text if text == "UTC" else ZoneInfo(text).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{text!r} is not a time zone such as Europe/Paris") from None


def _by_own_names(value: object) -> object:
    is_list = isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    return {name: name for name in cast(list[str], value)} if is_list else value


MAX_SEGMENT_FIELDS = 3
Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Pattern = Annotated[str, StringConstraints(min_length=1), AfterValidator(_pattern)]
Placeholder = Literal["id", "uuid", "token", "email", "date", "number", "address"]
FieldName = Literal[
    "time", "date", "user", "page", "query", "site", "host", "event", "request",
    "method", "status", "address", "forwarded", "agent", "cookies", "purpose", "referrer",
    "destination", "mode", "content_type", "requested_with", "accept", "set_cookie",
    "cache_control",
    "device", "browser", "event_id", "message",
]  # fmt: skip
IDENTITY_FIELDS: tuple[FieldName, ...] = ("user", "site", "host")


class PageRule(Section):
    match: Pattern
    """A regular expression that must match from the start of the path."""
    page: Name
    """The page that such paths are. It may use the groups of `match`, as `\\1`."""

    @model_validator(mode="after")
    def _groups_exist(self) -> Self:
        try:
            re.compile(self.match).sub(self.page, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"{self.page!r} does not fit {self.match!r}: {error}") from None
        return self


class InputSettings(Section):
    log_format: str | None = None
    """An nginx `log_format` or Apache `LogFormat`, as it stands, for a log not recognised."""
    fields: dict[FieldName, str] = Field(default={})
    """The key, column or log variable that holds a field, such as `user = "context.uid"`."""
    time_format: str | None = None
    """A `strptime` pattern for times that are not RFC 3339, epoch numbers or log times."""
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    """The zone of times written without an offset."""
    site: Name | None = None
    """The site of every record without a `site` key, in place of its host."""
    source_sites: dict[Name, Name] = Field(default={})
    """The same by part of a file's path or a topic, such as `"shop.access" = "shop.example"`."""
    hosts: dict[str, Name] = Field(default={})
    """Sites by host name, such as `"www.shop.example" = "shop.example"`."""
    user_cookie: Name | None = None
    """The cookie that names the user. Without it, a request's user is its address and agent."""
    trusted_proxies: tuple[Annotated[str, AfterValidator(_network)], ...] = ()
    """Networks whose X-Forwarded-For is believed. By default, private ones and CDNs."""
    query_parameters: tuple[Name, ...] = ()
    """Query parameters that are part of a page's name. All others are removed."""
    placeholders: tuple[Placeholder, ...] = get_args(Placeholder)
    """The kinds of path segment that are replaced by a placeholder such as `{id}`."""
    merge_spellings: bool = False
    """Count `/a`, `/a/`, `/a/index.html` and `/A` as one page, `/a`."""
    rules: tuple[PageRule, ...] = ()
    """Tables of `match` and `page` that name pages. The first that matches a path applies."""
    ignore_paths: tuple[Pattern, ...] = ()
    """Regular expressions for paths that are never clicks, matched from the start."""
    keep_paths: tuple[Pattern, ...] = ()
    """Regular expressions for pages that only look like assets, feeds, probes or calls."""
    ignore_agents: tuple[Pattern, ...] = ()
    """Regular expressions for more user agents that are bots, matched anywhere."""
    keep_bots: bool = False
    """Count the page views of known bots, HTTP libraries and clients that act like robots."""
    page_events: tuple[Name, ...] = (
        *("page", "page_view", "pageview", "page_viewed", "screen", "screen_view"),
        *("$pageview", "$screen", "$mp_web_page_view", "mp_page_view"),
        *("[Amplitude] Page Viewed", "[Amplitude] Screen Viewed", "1"),
    )
    """The event types that are page views, in exports that have a type. `1` is Umami's."""
    segments: Annotated[dict[Name, Name], BeforeValidator(_by_own_names)] = Field(
        default={}, max_length=MAX_SEGMENT_FIELDS
    )
    """Up to three fields to watch by value: `["plan"]`, or `country = "http_cf_ipcountry"`."""

    def segment_fields(self) -> dict[str, str]:
        """Each one's label and source. `release` and `variant` take the places that are left."""
        usual = [name for name in ("release", "variant") if name not in self.segments]
        fields = [*self.segments.items(), *zip(usual, usual, strict=True)]
        return dict(fields[:MAX_SEGMENT_FIELDS])

    def site_of(self, source: str) -> str | None:
        """The match that ends last wins, so a file's name beats its folder's; then the longest."""
        parts = [part for part in self.source_sites if part in source]
        best = max(parts, key=lambda part: (source.rfind(part) + len(part), len(part)), default="")
        return self.source_sites.get(best, self.site)

    def identity(self) -> dict[str, Any]:
        """The settings that decide what a site or a user is. Counts made under others don't add."""
        return {
            **self.model_dump(mode="json", include={"site", "hosts", "user_cookie"}),
            # Proxies come and go, but to trust the first changes who everyone is.
            "trusted_proxies": bool(self.trusted_proxies),
            "fields": {name: self.fields[name] for name in IDENTITY_FIELDS if name in self.fields},
        }

    def naming(self) -> dict[str, Any]:
        """The page rules. Pages that were named under others can be renamed."""
        return {
            **self.model_dump(mode="json", include={"rules", "merge_spellings"}),
            "query_parameters": sorted(set(self.query_parameters)),
            "placeholders": sorted(set(self.placeholders)),
            "page_field": self.fields.get("page"),
        }
