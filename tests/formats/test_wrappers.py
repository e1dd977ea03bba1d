"""Lines inside what containers, syslog and shippers put around them."""

import json

import pytest

from navtropy.formats.wrappers import MAX_WRAPPERS
from tests.support.logs import FORMATS, START, read, reader, request

REQUESTS = [(START, 1, "/a"), (START + 1, 2, "/café")]
TIME = "2023-11-14T22:13:20.123456789Z"


def docker(line):
    return json.dumps({"log": line + "\r\n", "stream": "stdout", "time": TIME})


WRAPPERS = {
    "docker": docker,
    "kubernetes": f"{TIME} stdout F {{}}".format,
    "kubernetes, in a zone": "2023-11-14T23:13:20.1+01:00 stderr F {}".format,
    "docker logs -t": f"{TIME} {{}}".format,
    "a shorter time": "2023-11-14T22:13:20.123456Z {}".format,
    "kubectl": f"[pod/web-1/nginx] {TIME} {{}}".format,
    "compose": f"web-1  | {TIME} {{}}".format,
    "swarm": "web.1.x2x5q@node1    | {}".format,
    "journalctl": "Nov  4 22:13:20 web1 nginx[7]: {}".format,
    "journalctl -o short-iso": "2023-11-14T22:13:20+0000 web1 nginx[7]: {}".format,
    "syslog": "<190>Nov 14 22:13:20 web1 nginx: {}".format,
    "rfc 5424": '<190>1 2023-11-14T22:13:20Z web1 nginx 7 - [meta id="1"] {}'.format,
    "logstash": lambda line: json.dumps(
        {"@timestamp": TIME, "host": "web1", "path": "/var/log/a", "type": "x", "message": line}
    ),
    "vector": lambda line: json.dumps(
        {"file": "/var/log/a", "host": "web1", "message": line, "timestamp": TIME}
    ),
    "fluent bit": lambda line: json.dumps(
        {"date": 1.7e9, "_p": "F", "log": line, "kubernetes": {"host": "node1"}}
    ),
    "opentelemetry": lambda line: json.dumps({"timeUnixNano": "1", "body": {"stringValue": line}}),
    "filebeat around docker": lambda line: json.dumps({"message": docker(line)}),
}
INNER = "combined vhost pasted events caddy alb iis csv snowplow envoy proxy-manager haproxy"


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_wrapper_may_hold_any_format(wrap):
    for name in INNER.split():
        form = FORMATS[name]
        lines = form.write(REQUESTS).decode().splitlines()
        clicks, _ = read(*lines, log_format=form.log_format)
        wrapped, dropped = read(*map(wrap, lines), log_format=form.log_format)
        assert wrapped == clicks != [], name
        assert sum(dropped.values()) <= form.header.count("#"), name


@pytest.mark.parametrize("name", ["docker", "kubernetes", "kubectl", "compose", "journalctl"])
def test_a_containers_other_output_is_no_fault(name, caplog):
    others = [
        "/docker-entrypoint.sh: Configuration complete; ready for start up",
        '2023/11/14 22:13:20 [error] 7#7: *1 open() failed, client: 192.0.2.1, request: "GET /"',
        '{"level":"info","ts":1700000000.5,"msg":"serving"}',
    ]
    clicks, dropped = read(*map(WRAPPERS[name], [*others, request()]))
    assert (len(clicks), dropped, caplog.text) == (1, {"other_output": 3}, "")


def test_an_unknown_line_that_only_seems_to_have_a_prefix_is_malformed():
    assert read("error: no such thing", "2023-11-14T22:13:20Z 192.0.2.1 /a") == (
        [],
        {"malformed": 2},
    )


def test_a_wrapped_tables_header_holds_after_a_restart():
    wrap, stream = WRAPPERS["kubectl"], reader()
    stream.read(wrap("user,page,ts").encode())
    batch = reader(stream.context()).read(wrap(f"u1,/a,{START}").encode())
    assert list(batch.user_ids.values()) == ["u1"]


def test_wrappers_are_removed_only_so_deep():
    line = request()
    for _ in range(MAX_WRAPPERS):
        line = docker(line)
    assert len(read(line)[0]) == 1
    assert read(docker(line), "a: " * 100_000 + request()) == (
        [],
        {"other_output": 1, "malformed": 1},
    )


@pytest.mark.parametrize("key", ["json", "log_processed", "message", "_source", "jsonPayload"])
def test_a_record_that_a_shipper_has_parsed_outranks_the_shippers_keys(key):
    line = FORMATS["nginx-json"].write(REQUESTS[:1])
    outer = {"timestamp": "2030-01-01T00:00:00Z", key: json.loads(line), "host": "web1"}
    assert read(json.dumps(outer)) == read(line)


def test_a_record_with_a_message_of_its_own_is_not_opened():
    event = {"user_id": 1, "url": "/a", "time": START, "message": request("/b")}
    assert [click.page for click in read(json.dumps(event))[0]] == ["/a"]
    event["message"] = {"id": 7, "url": "/b"}
    assert read(json.dumps(event), fields={"user": "message.id"})[0][0][2:] == ("7", "/a")


def test_a_message_of_several_lines_is_one_record():
    assert read(docker("at time, a, b\nand c")) == ([], {"other_output": 1})
