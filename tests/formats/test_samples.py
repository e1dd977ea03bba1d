"""The public samples, field by field."""

import gzip
import json
from collections import Counter
from datetime import datetime

import pytest

from navtropy.clicks.files import read_file, readings
from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError
from navtropy.formats.fields import Field
from navtropy.times import from_datetime
from tests.support.logs import KEY, read, reader
from tests.support.needs import public_data

_CHROME = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/535.11 (KHTML, like Gecko) Chrome/17.0.963.56"
    " Safari/535.11"
)
_NCSA = "2012-02-10T21:42:07|GET|301|1.2.3.4"
_BALANCED = f"GET|200|1.2.3.4||https://www.example.com:443/path/index.html|{_CHROME}"
_ADVANCED = (
    "2012-08-15T17:00:00.363|GET|200|70.95.0.0|xzy.example.com|/Products/theProduct"
    "|Mozilla/5.0 (Linux; Android 4.4.4;*"
)

# The outcome of every record, and the fields of the first that names a page. `*` ends a prefix.
FIELDS = (Field.METHOD, Field.STATUS, Field.ADDRESS, Field.HOST, Field.PAGE, Field.AGENT)
SAMPLES = {
    "matomo/alb.log": ({"click": 1}, f"2020-01-01T00:55:04.127531|{_BALANCED}"),
    "matomo/elb.log": ({"click": 1, "method": 1}, f"2015-05-13T23:39:43.945958|{_BALANCED}"),
    "matomo/amazon_cloudfront_web.log": (
        {"click": 1},
        "2014-05-23T01:13:11|GET|200|192.0.2.10|example.com|/view/my/file.html|Mozilla/5.0%2520(W*",
    ),
    "matomo/caddy_json.log": (
        {"click": 1, "asset": 2},
        "2023-12-23T23:17:54.815560|GET|200|1.2.3.4|example.com|/beta/|Mozilla/5.0 (Macintosh;*",
    ),
    "matomo/common_complete.log": ({"status": 1}, f"{_NCSA}|www.example.com|/|{_CHROME}"),
    "matomo/common_encoding_big5.log": (
        {"status": 1},
        f"{_NCSA}|www.example.com|/\xac\xb0\xa8\xe4\xad\xdd\xa6\xe6\xb4c\xb9D|{_CHROME}",
    ),
    "matomo/common_vhost.log": ({"status": 1}, f"{_NCSA}|www.example.com|/|"),
    "matomo/ncsa_extended.log": ({"status": 1}, f"{_NCSA}||/|{_CHROME}"),
    "matomo/haproxy.log": ({"method": 1}, "2018-09-25T06:05:27.584|POST|200|4.3.2.1||/user/|"),
    "matomo/iis.log": (
        {"click": 1},
        "2012-04-01T00:00:13|GET|200|1.2.3.4|example.com|/foo/bar|Mozilla/5.0+(X11;*",
    ),
    "matomo/iis_custom.log": ({"click": 1, "status": 2}, _ADVANCED),
    "matomo/nginx_json.log": (
        {"beacon": 2},
        "2013-10-10T14:52:00||200|1.2.3.4|www.piwik.org|/piwik.php?action*|Mozilla/5.0 (Windows*",
    ),
    "matomo/traefik_json.log": (
        {"bot": 1},
        "2023-08-11T11:39:21.773360|GET|200|1.2.3.4|localhost|/my/app/auth?id=1234&user=dude"
        "|Prometheus/2.40.5",
    ),
    "lnav/logfile_caddy_log.0": (
        {"click": 4, "other_output": 35},
        "2025-10-21T04:10:28.615395|GET|304|172.19.0.1|localhost*|/|Mozilla/5.0 (X11; Ubuntu;*",
    ),
    "lnav/logfile_caddy_log.1": (
        {"asset": 4},
        "2024-05-26T11:42:52.601480|GET|200|10.10.10.117|mirrors.tnonline.net:400|/gentoo/*|facebook*",
    ),
    "lnav/logfile_cloudflare.json": (
        {"method": 1},
        "2022-10-30T00:00:02|HEAD|301|87.226.160.250|www.ripe.net|/|",
    ),
    "lnav/logfile_w3c.0": (
        {"asset": 1},
        "2002-05-02T17:42:15|GET|200|172.22.255.255||/images/picture.jpg|Mozilla/4.0+(compatible;*",
    ),
    "lnav/logfile_w3c.1": (
        {"asset": 1},
        "2001-10-31T08:00:18|GET|200|64.103.37.2||/admin/images/oc_bottomleft.gif"
        "|Mozilla/4.5 [en] (WinNT; I)",
    ),
    "lnav/logfile_w3c.3": ({"click": 1, "status": 2}, _ADVANCED),
    "lnav/logfile_w3c.6": (
        {"status": 1},
        "2015-01-13T00:32:17|GET|404|157.55.39.146||/robots.txt|\xc3*",
    ),
    "segment/example_segment_pages.csv": (
        {"click": 1},
        "2015-02-23T22:28:55|||8.8.8.8||https://www.getdbt.com/|Mozilla/5.0 (Macintosh;*",
    ),
    "snowplow/enriched-1.tsv": (
        {"click": 1, "other_event": 2},
        "2021-09-17T09:05:29.076124|||ffff:fee0:0:154e:ffff:bcd7:571f:8000||https://www.r.tr/szfpYyynilxjt|*",
    ),
    "snowplow/web_events.csv.gz": (
        {"click": 50, "other_event": 110},
        "2021-03-03T21:27:32.695|||e7ce7536*|snowplowanalytics.com|https://snowplowanalytics.com/"
        "|Mozilla/5.0 (Macintosh;*",
    ),
}
SPREAD_OUT = ["segment/page-basic.json", "segment/page-campaign.json"]
# This one's times are local, as its #GMT-Offset remark says.
ZONES = {"lnav/logfile_w3c.1": "Etc/GMT+8"}


def test_no_sample_is_left_out():
    folder = public_data("formats")
    assert {str(path.relative_to(folder)) for path in folder.glob("*/*")} == {*SAMPLES, *SPREAD_OUT}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample(name):
    outcomes, first = SAMPLES[name]
    stream = reader(timezone=ZONES.get(name, "UTC"))
    parts = list(readings(public_data(f"formats/{name}"), stream))
    found = sum((p.batch.dropped + Counter(click=len(p.rows)) for p in parts), Counter())
    assert found == outcomes

    records = parts[0].records
    row = (records[Field.PAGE].present & records.counted).argmax()
    time, *values = first.split("|")
    assert records.times[row] == from_datetime(datetime.fromisoformat(time + "Z"))
    for field, value in zip(FIELDS, values, strict=True):
        text = records[field].tolist()[row].decode("latin-1")
        assert text.startswith(value[:-1]) if value.endswith("*") else text == value, field


@pytest.mark.parametrize("name", SPREAD_OUT)
def test_a_segment_fixture_is_refused_until_its_event_is_taken_out(name):
    path = public_data(f"formats/{name}")
    with pytest.raises(NavtropyError, match=r"'input', 'output'.*input\.fields"):
        list(read_file(path, InputSettings(), KEY))
    event = json.loads(path.read_text())["input"]
    assert read(json.dumps(event)) == ([], {"bad_time": 1})
    clicks, _ = read(json.dumps(event | {"timestamp": "1970-01-01T00:00:00Z"}))
    assert clicks == [(0, "segment.io", "user-id", "/docs/integrations/google-analytics/")]


@pytest.mark.parametrize(
    ("name", "clicks"), [("nasa-1995-08-01.log.gz", 8965), ("blogs-2016.log.gz", 12_966)]
)
def test_every_line_of_a_real_log_is_understood(name, clicks):
    path = public_data(name)
    batches = list(read_file(path, InputSettings(), KEY))
    dropped = sum((batch.dropped for batch in batches), Counter())
    assert sum(len(batch.times) for batch in batches) == clicks
    assert clicks + dropped.total() == gzip.decompress(path.read_bytes()).count(b"\n")
    assert dropped.keys() <= {"method", "status", "asset", "feed", "beacon", "bot"}
