import orjson
import pytest

from navtropy.clicks import segments
from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.reader import ClickReader
from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError
from navtropy.state.part import Part

WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
IOS = "CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)"
IPHONE = f"Mozilla/5.0 (iPhone; {IOS} Version/17.5 Mobile/15E148 Safari/604.1"
CHROME = f"{WEBKIT} Chrome/126.0.0.0"


def read(text, **settings):
    return ClickReader(InputSettings(**settings), b"k" * 16, name="test").read(text.encode())


def names(batch, *dimensions):
    """The names of each click's segments."""
    return [
        [
            segments.fixed_name(segment) or batch.segment_names[segment]
            for segment, dimension in zip(row, segments.DIMENSIONS, strict=True)
            if segment and dimension == segments.dimension(segment) and dimension in dimensions
        ]
        for row in segments.split(batch.segments).tolist()
    ]


def request(url="/", referrer="-", agent=IPHONE):
    time = "[02/Mar/2026:10:00:00 +0000]"
    return f'192.0.2.1 - - {time} "GET {url} HTTP/1.1" 200 5 "{referrer}" "{agent}"\n'


def event(**more):
    return orjson.dumps({"user": "a", "page": "/", "ts": 1772445600, **more}).decode() + "\n"


@pytest.mark.parametrize(
    ("agent", "client"),
    [
        (IPHONE, "iPhone Safari"),
        (f"(iPhone; {IOS} CriOS/126.0.6478.54 Mobile/15E148 Safari/604.1", "iPhone Chrome"),
        (f"(iPhone; {IOS} Mobile/15E148 Instagram 337.0.3.23.54", "iPhone in-app browser"),
        ("(iPad; CPU OS 17_5 like Mac OS X) FxiOS/127.0 Safari/605.1.15", "iPad Firefox"),
        (f"(Linux; Android 10; K) {CHROME} Mobile Safari/537.36", "Android Chrome"),
        (f"(Linux; Android 14; wv) {CHROME} Mobile Safari/537.36", "Android in-app browser"),
        (f"(Linux; Android 14) SamsungBrowser/25.0 {CHROME} Safari/5", "Android Samsung Internet"),
        (f"(Windows NT 10.0) {CHROME} Safari/537.36 Edg/126.0.0.0", "Windows Edge"),
        (f"(Macintosh; Intel Mac OS X 10_15_7) {CHROME} Safari/537.36 OPR/111.0", "Mac Opera"),
        (f"(X11; CrOS x86_64 14541.0.0) {CHROME} Safari/537.36", "Chromebook Chrome"),
        ("(X11;+Ubuntu;+Linux+x86_64;+rv:127.0)+Gecko/20100101+Firefox/127.0", "Linux Firefox"),
        ("(Windows NT 6.1; Trident/7.0; rv:11.0) like Gecko", "Windows Internet Explorer"),
    ],
)
def test_an_agent_gives_the_device_and_the_browser(agent, client):
    batch = read(request(agent=agent))
    assert names(batch, "device", "browser", "client") == [[*client.split(" ", 1), client]]


@pytest.mark.parametrize(
    ("url", "referrer", "arrival"),
    [
        ("/", "-", "with no referrer"),
        ("/?q=utm_source", "https://www.google.co.uk/", "from a search engine"),
        ("/", "https://mail.google.com/mail/u/0/", "from an email"),
        ("/", "https://t.co/abc", "from a social network"),
        ("/", "https://google.com.blog.example:8080/", "from a link"),
        ("/?utm_source=partner", "https://www.google.com/", "from a campaign"),
        ("/?utm_source=list&utm_medium=Email", "-", "from an email"),
        ("/?utm_medium=paid_social&fbclid=1", "https://l.facebook.com/", "from an advert"),
        ("/?gclid=1&utm_medium=search", "https://www.google.com/", "from an advert"),
    ],
)
def test_a_tag_says_how_a_visitor_arrived_and_otherwise_the_referrer(url, referrer, arrival):
    assert names(read(request(url, referrer)), "arrival") == [[arrival]]


def test_an_event_has_only_the_segments_that_it_states():
    lines = [event(), event(device="mobile", browser="Firefox"), event(user_agent=IPHONE)]
    lines += [event(release=42, variant="b"), event(user_agent="Googlebot/2.1")]
    assert names(read("".join(lines)), "client", "arrival", "field") == [
        [], ["mobile Firefox"], ["iPhone Safari"], ["release 42", "variant b"], [],
    ]  # fmt: skip
    table = f'user,page,ts,User Agent,Release\na,/,1772445600,"{IPHONE}",42\n'
    assert names(read(table), "client", "field") == [["iPhone Safari", "release 42"]]


def test_named_fields_come_beside_the_release_and_survive_the_spool():
    batch = read(event(geo={"cc": "DE"}, release="app@2.1.0"), segments={"country": "geo.cc"})
    batch = ClickBatch.from_part(Part.from_bytes(batch.to_part().to_bytes()))
    assert names(batch, "field") == [["country DE", "release app@2.1.0"]]
    assert names(read(event(plan="pro"), segments=["plan"]), "field") == [["plan pro"]]


@pytest.mark.parametrize("value", ["ann@example.org", "203.0.113.9", "+44 20 7946 0958", "zQ3" * 9])
def test_a_personal_value_is_no_segment(value):
    batch = read(event(plan=value), segments=["plan"])
    assert batch.segments.tolist() == [0] and not batch.segment_names


def test_a_commit_is_shortened():
    assert names(read(event(release="9f2c1ab0" * 5)), "field") == [["release 9f2c1ab0"]]


def test_a_field_that_names_the_user_is_refused():
    with pytest.raises(NavtropyError, match="already read as the address field"):
        read(event(), segments=["client_ip"])
