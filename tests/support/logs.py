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
        "written": f"{moment:%b %d, %Y %I:%M:%S %p}",
        "uuid": "123e4567-e89b-12d3-a456-426614174000",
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
_ESCAPED = _COMBINED.replace('"', '\\"')
_NANOS = "{date}T{clock}.123456789Z"
_ENVOY = '0 5120 12 11 "{address}" "{agent}" "{uuid}" "{host}" "10.0.2.1:80"'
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
    "docker": Format(
        _json(f'<"log":"{_ESCAPED}\\n","stream":"stdout","time":"{_NANOS}">'), site="default"
    ),
    "kubernetes": Format(f"{_NANOS} stdout F {_COMBINED}", site="default"),
    "kubectl": Format(f"[pod/web-7d4b9c-x2x5q/nginx] {_NANOS} {_COMBINED}", site="default"),
    "compose": Format(f"web-1  | {_COMBINED}", site="default"),
    "syslog": Format(f"Nov 14 {{clock}} web1 nginx[7]: {_COMBINED}", site="default"),
    "journald": Format(
        _json(
            '<"__REALTIME_TIMESTAMP":"{epoch}000000","_HOSTNAME":"web1","_UID":"33","PRIORITY":"6",'
            f'"MESSAGE":"{_ESCAPED}","_SYSTEMD_UNIT":"nginx.service">'
        ),
        site="default",
    ),
    "filebeat": Format(
        _json(
            '<"@timestamp":"2030-01-01T00:00:00Z","log":<"offset":9,"file":<"path":"/var/log/a">>,'
            f'"message":"{_ESCAPED}","host":<"name":"web1">,"agent":<"type":"filebeat">>'
        ),
        site="default",
    ),
    "fluent-bit": Format(
        _json(
            '<"date":{epoch}.0,"remote":"{address}","host":"-","user":"-","method":"GET",'
            '"path":"{page}","code":"200","size":"5120","referer":"-","agent":"{agent}">'
        ),
        site="default",
    ),
    "elastic": Format(
        _json(
            '<"@timestamp":"{iso}","source":<"ip":"{address}">,"url":<"original":"{page}",'
            '"domain":"{host}">,"http":<"request":<"method":"GET">,"response":<"status_code":200>>,'
            '"user_agent":<"original":"{agent}">,"host":<"name":"web1">>'
        )
    ),
    "opentelemetry": Format(
        _json(
            '<"timeUnixNano":"{epoch}000000000","body":<"stringValue":"GET">,"attributes":['
            '<"key":"http.request.method","value":<"stringValue":"GET">>,'
            '<"key":"url.full","value":<"stringValue":"https://{host}{page}">>,'
            '<"key":"http.response.status_code","value":<"intValue":"200">>,'
            '<"key":"client.address","value":<"stringValue":"{address}">>,'
            '<"key":"user_agent.original","value":<"stringValue":"{agent}">>]>'
        )
    ),
    "envoy": Format(f'[{{iso}}] "GET {{page}} HTTP/2" 200 - {_ENVOY}'),
    "istio": Format(
        f'[{{iso}}] "GET {{page}} HTTP/2" 200 - via_upstream - "-" {_ENVOY}'
        " inbound|80|| 127.0.0.6:41855 10.0.2.1:80 {address}:0 - default"
    ),
    "google": Format(
        _json(
            '<"insertId":"{epoch}","httpRequest":<"requestMethod":"GET",'
            '"requestUrl":"https://{host}{page}","status":200,"userAgent":"{agent}",'
            '"remoteIp":"{address}">,"jsonPayload":<"statusDetails":"response_sent_by_backend">,'
            '"timestamp":"{iso}">'
        )
    ),
    "proxy-manager": Format(
        '[{local}] - 200 200 - GET https {host} "{page}" [Client {address}] [Length 5120]'
        ' [Gzip 2.51] [Sent-to 10.0.0.5] "{agent}" "https://{host}/"'
    ),
    "haproxy": Format(
        "{address}:50123 [{local}] web~ shop/s1 0/0/1/2/3 200 5120 - - ---- 1/1/0/0/0 0/0"
        ' "GET {page} HTTP/1.1"',
        site="default",
        user="{address}",
    ),
    "ga4": Format(
        _json(
            '<"event_timestamp":"{epoch}000000","event_name":"page_view","event_params":['
            '<"key":"ga_session_id","value":<"int_value":"7">>,<"key":"page_location",'
            '"value":<"string_value":"https://{host}{page}","int_value":null>>],'
            '"user_pseudo_id":"u{user}">'
        ),
        user="u{user}",
    ),
    "posthog": Format(
        _json(
            '<"uuid":"e{epoch}","event":"$pageview","distinct_id":"u{user}","timestamp":"{iso}",'
            '"properties":<"$current_url":"https://{host}{page}","$browser":"Chrome">>'
        ),
        user="u{user}",
    ),
    "posthog-csv": Format(
        _json(
            'e{epoch},$pageview,"<""$current_url"":""https://{host}{page}"",'
            '""$raw_user_agent"":""{agent}"">",{date} {clock},u{user}'
        ),
        "uuid,event,properties,timestamp,distinct_id\n",
        user="u{user}",
    ),
    "mixpanel": Format(
        _json(
            '<"event":"$mp_web_page_view","properties":<"time":{epoch},"distinct_id":"ann",'
            '"$device_id":"u{user}","$insert_id":"e{epoch}","$current_url":"https://{host}{page}">>'
        ),
        user="u{user}",
    ),
    "amplitude": Format(
        _json(
            '<"amplitude_id":{user},"user_id":null,"session_id":-1,"$insert_id":"e{epoch}",'
            '"event_time":"{date} {clock}.000000","event_type":"[Amplitude] Page Viewed",'
            '"event_properties":<"[Amplitude] Page Location":"https://{host}{page}">>'
        ),
        user="{user}",
    ),
    "umami": Format(
        "{uuid},u{user},{uuid},e{epoch},{host},{page},,A title,1,,ann,{date} {clock}",
        "website_id,session_id,visit_id,event_id,hostname,url_path,url_query,page_title,event_type,"
        "event_name,distinct_id,created_at\n",
        user="u{user}",
    ),
    "written-dates": Format(
        'u{user},"{written}",https://{host}{page},"{agent}"',
        "User ID,Date Time,URL,User Agent\n",
        user="u{user}",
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
