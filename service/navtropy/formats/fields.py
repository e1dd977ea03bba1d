"""The fields of a record, and the names that servers and exports give them.

One vocabulary serves JSON keys, CSV and Parquet columns, W3C fields and nginx variables.
"""

from enum import IntEnum
from typing import NamedTuple

from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError


class Field(IntEnum):
    REQUEST = 0
    STATUS = 1
    METHOD = 2
    TIME = 3
    DATE = 4
    PAGE = 5
    QUERY = 6
    SITE = 7
    HOST = 8
    USER = 9
    CHOSEN_USER = 10
    """The configured field. Unlike `USER`, it outranks the address in an access log."""
    ADDRESS = 11
    FORWARDED = 12
    AGENT = 13
    COOKIES = 14
    PURPOSE = 15
    EVENT = 16
    REFERRER = 17
    DESTINATION = 18
    """`Sec-Fetch-Dest`."""
    MODE = 19
    """`Sec-Fetch-Mode`."""
    CONTENT_TYPE = 20
    """Of the response."""
    REQUESTED_WITH = 21
    ACCEPT = 22
    SET_COOKIE = 23
    DEVICE = 24
    BROWSER = 25
    """A browser's name or agent. Unlike `AGENT`, it decides only the click's segment."""
    SEGMENT_1 = 26
    SEGMENT_2 = 27
    SEGMENT_3 = 28


SEGMENT_FIELDS = (Field.SEGMENT_1, Field.SEGMENT_2, Field.SEGMENT_3)


class Meaning(NamedTuple):
    field: Field
    rank: int
    """Of several names that a record has for one field, the lowest rank is used."""


CONFIGURED, OWN = 0, 1
OWN_KEYS = {
    "user": Field.USER,
    "page": Field.PAGE,
    "ts": Field.TIME,
    "site": Field.SITE,
    "referrer": Field.REFERRER,
    "device": Field.DEVICE,
    "browser": Field.BROWSER,
}
"""navtropy's own events. In a record with the first three, other names give only segments."""

# A dot leads into an object, and `.0` to the first item of an array.
_NAMES = {
    Field.REQUEST: "request request_line http_request",
    Field.STATUS: """
        DownstreamStatus EdgeResponseStatus sc-status status status_code http_status
        response_status response_code http.response.status_code""",
    Field.METHOD: """
        request.method ClientRequestMethod cs-method request_method http_method method verb
        http.request.method""",
    Field.TIME: """
        StartUTC EdgeStartTimestamp derived_tstamp collector_tstamp timestamp @timestamp msec
        time_iso8601 time_local event_timestamp event_time date_time time original_timestamp
        occurred_at viewed_at created_at received_at sent_at""",
    Field.DATE: "date date-local",
    Field.PAGE: """
        request.uri ClientRequestURI ClientRequestPath RequestPath cs-uri-stem cs-uri request_uri
        properties.url context.page.url page_url page_location url request_url uri properties.path
        context.page.path page_urlpath page_path path pathname url.path page.url page.path
        document_uri page_name""",
    Field.QUERY: "cs-uri-query query_string args",
    Field.SITE: "",
    Field.HOST: """
        request.host ClientRequestHost RequestHost x-host-header cs-host cs(Host) host http_host
        vhost server_name page_urlhost domain""",
    Field.USER: """
        anonymous_id domain_userid user_pseudo_id user_id user.id visitor_id distinct_id client_id
        uid visitor customer_id username network_userid session_id""",
    Field.ADDRESS: """
        request.client_ip request.remote_ip request.remote_addr ClientHost c-ip remote_addr
        client_ip remote_ip ClientAddr ip ip_address context.ip context_ip user_ipaddress""",
    Field.FORWARDED: """
        request.headers.X-Forwarded-For.0 request_X-Forwarded-For RequestHeaders.x-forwarded-for
        cs(X-Forwarded-For) http_x_forwarded_for x-forwarded-for forwarded_for xff
        proxy_add_x_forwarded_for""",
    Field.AGENT: """
        request.headers.User-Agent.0 request_User-Agent ClientRequestUserAgent cs(User-Agent)
        http_user_agent user_agent context.user_agent context_user_agent agent ua
        user_agent.original""",
    Field.COOKIES: "request.headers.Cookie.0 request_Cookie cs(Cookie) http_cookie cookie cookies",
    Field.PURPOSE: """
        request.headers.Sec-Purpose.0 request.headers.Purpose.0 request.headers.X-Moz.0
        request.headers.Next-Router-Prefetch.0 request_Sec-Purpose request_Purpose
        RequestHeaders.sec-purpose cs(Sec-Purpose) cs(Purpose) http_sec_purpose http_purpose
        http_x_purpose http_x_moz sec_purpose purpose request.headers.X-Sec-Purpose.0
        request_X-Sec-Purpose request_Next-Router-Prefetch http_x_sec_purpose x_sec_purpose
        http_next_router_prefetch next_router_prefetch""",
    Field.EVENT: "type event event_type event_name",
    Field.REFERRER: """
        request.headers.Referer.0 request_Referer ClientRequestReferer RequestHeaders.referer
        cs(Referer) cs(Referrer) http_referer http_referrer http.request.referrer referer
        properties.referrer context.page.referrer context_page_referrer page_referrer""",
    Field.DESTINATION: """
        request.headers.Sec-Fetch-Dest.0 request_Sec-Fetch-Dest RequestHeaders.sec-fetch-dest
        cs(Sec-Fetch-Dest) http_sec_fetch_dest sec_fetch_dest""",
    Field.MODE: """
        request.headers.Sec-Fetch-Mode.0 request_Sec-Fetch-Mode RequestHeaders.sec-fetch-mode
        cs(Sec-Fetch-Mode) http_sec_fetch_mode sec_fetch_mode""",
    Field.CONTENT_TYPE: """
        resp_headers.Content-Type.0 downstream_Content-Type EdgeResponseContentType
        sc-content-type sc(Content-Type) sent_http_content_type response_content_type
        http.response.mime_type""",
    Field.REQUESTED_WITH: """
        request.headers.X-Requested-With.0 request_X-Requested-With cs(X-Requested-With)
        http_x_requested_with x_requested_with""",
    Field.ACCEPT: "request.headers.Accept.0 request_Accept cs(Accept) http_accept",
    Field.SET_COOKIE: """
        resp_headers.Set-Cookie.0 downstream_Set-Cookie sc(Set-Cookie) sent_http_set_cookie
        upstream_http_set_cookie uid_set set_cookie""",
    Field.DEVICE: """
        device.operating_system properties.$os context.os.name os_name os device.category
        properties.$device_type device_type device_category""",
    Field.BROWSER: "device.web_info.browser properties.$browser browser_name br_family",
}
# Where servers and exports put a field of the site's own, such as `release`.
_SEGMENT_PREFIXES = ("", "properties.", "context.", "sent_http_x_", "resp_headers.x_")

FOLD = bytes(range(256)).lower().replace(b"-", b"_").replace(b" ", b"_")
"""A translation table under which `User Agent`, `user-agent` and `USER_AGENT` are one name."""


class Vocabulary:
    """The usual names, overridden by the `fields` setting."""

    def __init__(self, settings: InputSettings) -> None:
        self.meanings: dict[bytes, Meaning] = {}
        for field, names in _NAMES.items():
            for rank, name in enumerate(names.split(), OWN + 1):
                folded = name.encode().translate(FOLD)
                self.meanings[folded] = Meaning(field, rank)
                self.meanings.setdefault(folded.replace(b"_", b""), Meaning(field, rank))
        self.meanings |= {key.encode(): Meaning(field, OWN) for key, field in OWN_KEYS.items()}

        chosen = {Field[name.upper()]: source for name, source in settings.fields.items()}
        self.names_time = bool(chosen.keys() & {Field.TIME, Field.DATE})
        self.meanings = {n: m for n, m in self.meanings.items() if m.field not in chosen}
        for field, source in chosen.items():
            self._choose(source, Field.CHOSEN_USER if field == Field.USER else field)
        if settings.user_cookie:
            self._choose(f"cookie_{settings.user_cookie}", Field.CHOSEN_USER)
            self._choose(f"cookies.{settings.user_cookie}", Field.CHOSEN_USER)
        for field, source in zip(SEGMENT_FIELDS, settings.segment_fields().values(), strict=False):
            if not (taken := self.get(source.removeprefix("$"))):
                for prefix in _SEGMENT_PREFIXES:
                    if not self.get(name := prefix + source.removeprefix("$")):
                        self._choose(name, field)
            elif source in settings.segments.values():
                raise NavtropyError(
                    f"input.segments cannot name {source!r}: it is already read as the "
                    f"{taken.field.name.lower().removeprefix('chosen_')} field"
                )

    def _choose(self, source: str, field: Field) -> None:
        if name := source.removeprefix("$").encode().translate(FOLD):
            self.meanings[name] = self.meanings[name + b".0"] = Meaning(field, CONFIGURED)

    def get(self, name: str) -> Meaning | None:
        return self.meanings.get(name.strip().encode().translate(FOLD))
