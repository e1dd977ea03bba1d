"""One request as each kind of server or export would write it, and a way to read lines back."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from navtropy.clicks.reader import ClickReader
from navtropy.config.input import InputSettings
from navtropy.times import SECOND, to_datetime

KEY = bytes(range(16))
START = 1_700_000_000
HOST = "shop.example"
AGENT = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko)"
    " Chrome/140.0.0.0 Safari/537.36"
)


@dataclass(frozen=True)
class Format:
    line: str
    header: str = ""
    site: str = HOST
    user: str = "{address} {agent}"
    log_format: str | None = None

    def write(self, requests):
        """Lines for (epoch second, user number, page) triples, after the header."""
        return self.header.encode() + b"".join(self.lines(requests))

    def lines(self, requests):
        template = self.line + "\n"
        return [template.format_map(values(*request)).encode() for request in requests]


@lru_cache(maxsize=4096)
def _spellings(second):
    moment = to_datetime(second * SECOND)
    return {
        "epoch": second,
        "date": f"{moment:%Y-%m-%d}",
        "clock": f"{moment:%H:%M:%S}",
        "iso": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
        "local": f"{moment:%d/%b/%Y:%H:%M:%S} +0000",
        "host": HOST,
        "agent": AGENT,
        "plus_agent": AGENT.replace(" ", "+"),
        "coded_agent": AGENT.replace(" ", "%20"),
    }


def values(second, user, page):
    address = f"10.{user >> 16 & 255}.{user >> 8 & 255}.{user & 255}"
    return {**_spellings(second), "user": user, "page": page, "address": address}


def _json(text):
    return text.replace("<", "{{").replace(">", "}}")


_COMMON = '{address} - - [{local}] "GET {page} HTTP/1.1" 200 5120'
_COMBINED = _COMMON + ' "https://{host}/" "{agent}"'
_SNOWPLOW = {
    0: "shop", 1: "web", 3: "{date} {clock}.000", 5: "page_view", 13: "{address}", 15: "u{user}",
    29: "https://{host}{page}", 30: "A title", 77: "{agent}", 124: "{date} {clock}.000",
}  # fmt: skip

FORMATS = {
    "combined": Format(_COMBINED, site="default"),
    "common": Format(_COMMON, site="default", user="{address}"),
    "vhost": Format("{host}:443 " + _COMBINED + ' 0.004 "extra"'),
    "pasted": Format(
        '{iso}|{host}|{address}|GET|{page}|200|"{agent}"',
        log_format="$time_iso8601|$host|$remote_addr|$request_method|$request_uri|$status"
        '|"$http_user_agent"',
    ),
    "events": Format(
        _json('<"site":"{host}","user":"u{user}","page":"{page}","ts":"{iso}">'), user="u{user}"
    ),
    "events-numeric": Format(
        _json('<"user": {user}, "page": "{page}", "ts": {epoch}000>'), site="default", user="{user}"
    ),
    "nginx-json": Format(
        _json(
            '<"time_local":"{local}","remote_addr":"{address}","remote_user":"","host":"{host}",'
            '"request":"GET {page} HTTP/1.1","status":"200","http_user_agent":"{agent}">'
        )
    ),
    "caddy": Format(
        _json(
            '<"level":"info","ts":{epoch}.0,"logger":"http.log.access","msg":"handled request",'
            '"request":<"remote_ip":"{address}","remote_port":"50123","proto":"HTTP/2.0",'
            '"method":"GET","host":"{host}","uri":"{page}","headers":<"User-Agent":["{agent}"],'
            '"Accept":["text/html"],"Accept-Encoding":["gzip, br"]>>,"user_id":"",'
            '"duration":0.0013,"size":5120,"status":200,"resp_headers":<"Server":["Caddy"]>>'
        )
    ),
    "traefik": Format(
        _json(
            '<"ClientAddr":"{address}:50123","ClientHost":"{address}","DownstreamStatus":200,'
            '"Duration":130000,"RequestHost":"{host}","RequestMethod":"GET","RequestPath":"{page}",'
            '"StartUTC":"{iso}","level":"info","request_User-Agent":"{agent}","time":"{iso}">'
        )
    ),
    "cloudflare": Format(
        _json(
            '<"ClientIP":"{address}","ClientRequestHost":"{host}","ClientRequestMethod":"GET",'
            '"ClientRequestURI":"{page}","ClientRequestUserAgent":"{agent}",'
            '"EdgeResponseStatus":200,"EdgeStartTimestamp":{epoch}000000000>'
        )
    ),
    "segment": Format(
        _json(
            '<"type":"page","anonymousId":"u{user}","userId":null,"timestamp":"{iso}",'
            '"context":<"ip":"{address}","userAgent":"{agent}">,'
            '"properties":<"path":"{page}","url":"https://{host}{page}">>'
        ),
        user="u{user}",
    ),
    "snowplow": Format("\t".join(_SNOWPLOW.get(n, "") for n in range(131)), user="u{user}"),
    "alb": Format(
        "h2 {iso} app/shop/50dc6c {address}:50123 10.0.0.1:80 0.001 0.102 0.000 200 200 225 5120"
        ' "GET https://{host}:443{page} HTTP/2.0" "{agent}" ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2'
        ' arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/shop/73e2d6 "Root=1-58337262" "-"'
    ),
    "iis": Format(
        "{date} {clock} 10.0.0.1 GET {page} - 443 - {address} {plus_agent} - 200 0 15",
        "#Software: Microsoft Internet Information Services 10.0\n#Fields: date time s-ip cs-method"
        " cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) sc-status"
        " sc-substatus time-taken\n",
        site="default",
        user="{address} {plus_agent}",
    ),
    "cloudfront": Format(
        "{date}\t{clock}\tFRA2\t5120\t{address}\tGET\td1.cloudfront.net\t{page}\t200\t-"
        "\t{coded_agent}\t-\t{host}",
        "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host)"
        " cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query x-host-header\n",
        user="{address} {coded_agent}",
    ),
    "csv": Format(
        'u{user},{iso},https://{host}{page},"{agent}"',
        "anonymous_id,timestamp,url,user_agent\n",
        user="u{user}",
    ),
    "tsv-events": Format(
        "{host}\tu{user}\t{page}\t{iso}", "site\tuser\tpage\tts\n", user="u{user}"
    ),
}


class Click(NamedTuple):
    time: int
    site: str
    user: str
    page: str


def clicks_of(batch):
    rows = zip(batch.times.tolist(), batch.users.tolist(), batch.pages.tolist(), strict=True)
    names = batch.page_names
    return [Click(time, names[n][0], batch.user_ids[user], names[n][1]) for time, user, n in rows]


def reader(context=None, **settings):
    return ClickReader(InputSettings(**settings), KEY, name="test", keep_ids=True, context=context)


def read(*lines, **settings):
    """The clicks and the drops of these lines."""
    data = b"\n".join(line if isinstance(line, bytes) else line.encode() for line in lines)
    batch = reader(**settings).read(data)
    return clicks_of(batch), dict(batch.dropped)


def request(url="/a", *, method="GET", status=200, peer="192.0.2.1", agent=AGENT, more=""):
    """A line of a combined log."""
    local = _spellings(START)["local"]
    return f'{peer} - - [{local}] "{method} {url} HTTP/1.1" {status} 5 "-" "{agent}"{more}'
