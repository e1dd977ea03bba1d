"""Who the user is, and what is said about them."""

import os
import subprocess
import sys

import numpy as np
import pytest

from navtropy.clicks.memo import Memo
from navtropy.clicks.reader import ClickReader
from navtropy.clicks.users import user_key
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import Texts
from tests.support.logs import KEY, read, reader, request

PROXIES = ["10.0.0.0/8", "fd00::/8"]


def client(peer, forwarded="-", **settings):
    return read(request(peer=peer, agent="-", more=f' "{forwarded}"'), **settings)[0][0].user


@pytest.mark.parametrize(
    ("peer", "forwarded", "found"),
    [
        ("10.0.0.1", "198.51.100.9, 203.0.113.7, 10.0.0.2", "203.0.113.7"),
        ("192.0.2.1", "203.0.113.7", "192.0.2.1"),
        ("10.0.0.1", "-", "10.0.0.1"),
        ("10.0.0.1", "10.0.0.3,10.0.0.2", "10.0.0.3"),
        ("10.0.0.1", "203.0.113.7, unknown", "10.0.0.1"),
        ("::ffff:10.0.0.1", "203.0.113.7:4711", "203.0.113.7"),
        ("fd00::1", "[2001:DB8::7]:4711", "2001:db8::7"),
        ("198.51.100.9, 203.0.113.7, 10.0.0.2", "-", "203.0.113.7"),
    ],
)
def test_proxies(peer, forwarded, found):
    assert client(peer, forwarded, trusted_proxies=PROXIES) == found


def clients(*requests, **settings):
    lines = [request(peer=peer, agent="-", more=f' "{chain}"') for peer, chain in requests]
    return [click.user for click in read(*lines, **settings)[0]]


def test_a_private_peer_is_a_proxy_unless_proxies_are_listed():
    assert client("10.0.0.1", "198.51.100.9, 203.0.113.7") == "203.0.113.7"
    assert client("192.168.0.1", "203.0.113.7", trusted_proxies=PROXIES) == "192.168.0.1"


@pytest.mark.parametrize(
    "hops",
    [
        lambda n: (f"198.51.100.{n % 7}", f"203.0.113.{n}"),
        lambda n: ("198.51.100.1", f"203.0.113.{n}"),
        lambda n: (f"198.51.100.{n % 7}", f"192.0.2.66, 203.0.113.{n}"),
        lambda n: ("10.0.0.1", f"203.0.113.{n}, 198.51.100.{n % 7}"),
    ],
    ids=["cdn", "one public proxy", "forged through a cdn", "cdn before a balancer"],
)
def test_the_hop_that_a_public_proxy_added_is_the_client(hops):
    assert clients(*map(hops, range(100))) == [f"203.0.113.{n}" for n in range(100)]


def test_one_visitor_cannot_make_a_forged_header_count():
    forged = [("192.0.2.66", f"203.0.113.{n}") for n in range(200)]
    assert set(clients(*forged[:3])) == {"192.0.2.66"}
    mixed = [line for n in range(40) for line in (*forged, (f"192.0.2.{n}", "-"))]
    assert not any(user.startswith("203.") for user in clients(*mixed))


def test_a_cdn_is_still_known_after_a_restart_and_a_few_direct_requests():
    def line(peer, chain):
        return request(peer=peer, agent="-", more=f' "{chain}"').encode() + b"\n"

    first = reader()
    first.read(b"".join(line(f"198.51.100.{n}", "203.0.113.1") for n in range(80)))
    second = ClickReader(first.settings, KEY, name="again", context=first.context())
    second.read(line("192.0.2.1", "-") + line("192.0.2.2", "-"))
    [user] = second.read(line("198.51.100.1", "203.0.113.1")).users.tolist()
    assert user == user_key(KEY, "default", "203.0.113.1")


@pytest.mark.parametrize(
    ("address", "spellings"),
    [
        ("2001:db8::1", ["2001:0DB8:0:0:0:0:0:1", "[2001:db8::1]:443", "2001:db8::0:1%eth0"]),
        ("192.0.2.1", ["::ffff:192.0.2.1", "::FFFF:c000:201", "192.0.2.1:4711"]),
        ("dialup.example.net", ["dialup.example.net"]),
    ],
)
def test_an_address_in_any_spelling(address, spellings):
    assert set(map(client, spellings)) == {address}


def test_a_cookie_names_the_user_where_it_is_set():
    cookies = ["id=ann", "sid=1; id=ann; x=2", "sid=1;+id=ann", "sid=1;%20id=ann", "sid=1", "-"]
    lines = [f'2023-11-14 10:00:00 GET /a 192.0.2.1 "{cookie}"' for cookie in cookies]
    header = "#Fields: date time cs-method cs-uri-stem c-ip cs(Cookie)"
    clicks, _ = read(header, *lines, user_cookie="id")
    assert [click.user for click in clicks] == ["ann"] * 4 + ["192.0.2.1"] * 2


def test_a_field_names_the_user_only_if_configured():
    line = request(agent="A").replace("- -", "- ann")
    assert read(line)[0][0].user == "192.0.2.1 A"
    assert read(line, fields={"user": "$remote_user"})[0][0].user == "ann"


def test_users_are_distinct_by_site_id_and_key():
    ids = [("a", '"42"'), ("a", "42"), ("b", "42"), ("a4", "2")]
    lines = [f'{{"site":"{site}","user":{user},"page":"/","ts":1}}' for site, user in ids]
    users = reader().read("\n".join(lines).encode()).users.tolist()
    assert users[0] == users[1] == user_key(KEY, "a", "42") != user_key(bytes(16), "a", "42")
    assert len(set(users)) == 3


@pytest.mark.skipif(sys.hash_info.algorithm != "siphash13", reason="Python has another hash here")
def test_the_hash_is_siphash_as_python_computes_it():
    code = "print(*(hash(bytes(8) + bytes(range(200, 200 + n))) % 2**64 for n in range(40)))"
    unkeyed = {**os.environ, "PYTHONHASHSEED": "0"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=unkeyed)
    texts = Texts.of([bytes(range(200, 200 + n)) for n in range(40)])
    assert keyed_hashes(bytes(16), texts).tolist() == list(map(int, printed.split()))


def test_saved_keys_stay_valid():
    assert user_key(KEY, "shop.example", "u42") == 14206251718187045962


def test_a_memo_stays_small_and_right():
    memo, asked = Memo(np.int64, entries=500), []
    for batch in np.random.default_rng(0).integers(0, 2000, (40, 300)):

        def answer(rows, batch=batch):
            asked.extend(batch[rows])
            return [batch[rows] * 2]

        hashes = keyed_hashes(KEY, Texts.of([b"%d" % n for n in batch]))
        places, entries, (doubled,) = memo.get(hashes, answer)
        assert (doubled[entries][places] == batch * 2).all()
        assert len(entries) == len(set(batch))
        assert len(doubled) <= 2048
    assert len(asked) < 40 * 300


@pytest.mark.parametrize(("addresses", "warnings"), [(2, 1), (200, 0)])
def test_traffic_from_a_few_proxies_is_pointed_out_once(caplog, addresses, warnings):
    stream = reader()
    for _ in range(5):
        stream.read(
            "\n".join(request(peer=f"10.0.0.{n % addresses}") for n in range(1000)).encode()
        )
    assert caplog.text.count("input.trusted_proxies") == warnings
    assert "10.0.0." not in caplog.text


def test_a_cookie_that_is_never_logged_is_pointed_out(caplog):
    lines = "\n".join(request(peer=f"10.0.{n // 100}.{n % 100}") for n in range(2000)).encode()
    reader(user_cookie="uid").read(lines)
    assert "input.user_cookie" in caplog.text


def test_a_file_name_that_grep_put_first_merges_nobody():
    assert client("access.log.1:192.0.2.1") != client("access.log.1:192.0.2.2")


def test_a_forwarded_address_in_place_of_a_virtual_host_names_no_site():
    def site(host, **settings):
        return read(f"{host} {request()}", **settings)[0][0].site

    assert {site(host) for host in ("203.0.113.8", "2001:db8::8", "203.0.113.8:80")} == {"default"}
    assert site("203.0.113.8", hosts={"203.0.113.8": "intranet"}) == "intranet"
    assert site("shop.example:443") == "shop.example"


def test_logged_examples_are_few_and_name_nobody(caplog):
    reader().read(b'{"user":"ann@example.com","page":"/\x1b[2J\n' * 50)
    assert len(caplog.records) == 3
    assert '{"user":"xxx@xxxxxxx.xxx","page":' in caplog.text
    assert "\x1b" not in caplog.records[0].getMessage()


def test_a_user_is_looked_up_and_erased_by_any_spelling_of_a_number():
    assert (
        user_key(KEY, "shop", "42.0") == user_key(KEY, "shop", "42") != user_key(KEY, "shop", "4")
    )
