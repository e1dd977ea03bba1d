"""Keys and columns whose meaning depends on who wrote them."""

import json

import pytest

from navtropy.formats.fields import Field
from navtropy.sources.lines import chunks_of
from tests.support.logs import AGENT, FORMATS, START, read, reader

TIME = "14/Nov/2023:22:13:20 +0000"
REQUEST = {"method": "GET", "path": "/a", "agent": AGENT}


def pages(*lines, **settings):
    return [click.page for click in read(*lines, **settings)[0]]


def column(field, *lines):
    records = reader().examine("\n".join(lines).encode()).records
    return [value.decode() for value in records[field].tolist()]


@pytest.mark.parametrize(
    ("status", "record"),
    [
        ("code", REQUEST | {"date": START, "remote": "192.0.2.1", "host": "-"}),
        ("code", REQUEST | {"time": TIME, "host": "192.0.2.1", "user": "ann"}),
        ("status", REQUEST | {"timestamp": START, "host": "192.0.2.1", "message": "GET /a HTTP/2"}),
        ("status", {"time": TIME, "client": "192.0.2.1", "request": "GET /a HTTP/2", "ua": AGENT}),
        (
            "response",
            {"timestamp": TIME, "clientip": "192.0.2.1", "verb": "GET", "request": "/a"}
            | {"agent": AGENT, "message": "the raw line", "path": "/var/log/nginx/access.log"},
        ),
    ],
    ids=["fluent bit nginx", "fluent bit apache", "vector apache", "vector nginx", "logstash"],
)
def test_a_shippers_parsed_request(status, record):
    clicks, dropped = read(*(json.dumps(record | {status: code}) for code in ("200", 404)))
    assert [click[1:] for click in clicks] == [("default", f"192.0.2.1 {AGENT}", "/a")]
    assert dropped == {"status": 1}


def test_an_events_code_is_no_status():
    assert pages(json.dumps({"user_id": 1, "url": "/a", "time": START, "code": "SAVE10"})) == ["/a"]


@pytest.mark.parametrize(
    ("key", "visitor", "worker"),
    [
        ("ClientRequestSource", "eyeball", "edgeWorkerFetch"),
        ("WorkerSubrequest", False, True),
        ("ParentRayID", "00", "761fde4e984e5ab2"),
    ],
)
def test_a_workers_subrequest_is_no_click(key, visitor, worker):
    record = json.loads(FORMATS["cloudflare"].write([(START, 1, "/a")]))
    clicks, dropped = read(*(json.dumps(record | {key: value}) for value in (visitor, worker)))
    assert (len(clicks), dropped) == (1, {"subrequest": 1})


def test_only_cloudfront_encodes_twice():
    twice = [(START, 1, "/caf%25C3%25A9"), (START, 1, "/100%2525")]
    assert pages(FORMATS["cloudfront"].write(twice)) == ["/café", "/100%25"]
    assert pages(FORMATS["iis"].write(twice)) == ["/caf%25C3%25A9", "/100%2525"]


@pytest.mark.parametrize(
    "text",
    [
        '{"user":"u1","page":"/a","ts":1700000000,"Page":"A title","User":"Ann"}',
        '{"PAGE":"A title","user":"u1","page":"/a","ts":1700000000}',
        "Page,user,page,ts,USER\nA title,u1,/a,1700000000,Ann",
    ],
)
def test_our_own_keys_win_over_other_spellings(text):
    assert [click[2:] for click in read(text)[0]] == [("u1", "/a")]


def test_a_screen_is_a_page_by_its_name():
    event = {"anonymousId": "a", "timestamp": START, "name": "Home"}
    clicks, dropped = read(*(json.dumps(event | {"type": kind}) for kind in ("screen", "track")))
    assert ([click.page for click in clicks], dropped) == (["Home"], {"other_event": 1})
    assert pages("id,anonymous_id,name,timestamp", f"1,a,Home,{START}") == ["Home"]
    assert not pages("user_id,name,timestamp", f"1,Ann Lee,{START}")


def test_a_table_with_no_page_has_its_events_for_pages():
    rows = [f"u1,track,{event},{START}" for event in ("page_view", "add_to_cart")]
    assert pages("user_id,type,event_name,time", *rows) == ["page_view", "add_to_cart"]
    assert not pages("user_id,Landing Page,event_name,time", *rows)


def test_a_key_may_follow_its_value():
    parameters = [{"value": {"int_value": 7}, "key": "n"}, {"value": "/a", "key": "page_location"}]
    event = {"event_params": parameters, "user_pseudo_id": "u", "event_timestamp": START}
    assert pages(json.dumps(event)) == ["/a"]
    assert pages(json.dumps(event), fields={"page": "event_params.n"}) == ["7"]


def test_umami_knows_only_its_own_sites_paths_as_referrers():
    header = "website_id,session_id,hostname,url_path,referrer_path,referrer_domain,created_at"
    hosts = "", "shop.example", "search.example"
    rows = [f"w,s,www.shop.example,/b,/a,{host},{START}" for host in hosts]
    assert column(Field.REFERRER, header, *rows)[1:] == ["/a", "/a", ""]


def test_ga4s_parameters_as_bigquery_saves_them_in_csv():
    cell = {"event_params": [{"key": "page_location", "value": {"string_value": "/a"}}]}
    quoted = json.dumps(cell).replace('"', '""')
    header = "event_timestamp,event_name,event_params,user_pseudo_id"
    assert pages(header, f'{START}000000,page_view,"{quoted}",u1') == ["/a"]


def test_a_batch_of_opentelemetry_records():
    record = json.loads(FORMATS["opentelemetry"].write([(START, 1, "/a")]))
    values = {"arrayValue": {"values": [{"stringValue": "/before"}]}}
    record["attributes"].append({"key": "http.request.header.referer", "value": values})
    batch = {"resourceLogs": [{"resource": {}, "scopeLogs": [{"logRecords": [record] * 2}]}]}
    lines = chunks_of(f"{json.dumps(batch)}\n".encode() * 2).data.decode()
    assert (pages(lines), column(Field.REFERRER, lines)) == (["/a"] * 4, ["/before"] * 4)
