"""Robots with a browser's agent are dropped, and people who look like them in one way are not."""

import pytest

from navtropy.clicks.agents import is_bot
from tests.support.visits import PAGES, Log


def scanner(log):
    client = log.client(900).get("/").get("/about", after=1)
    for number in range(30):
        client.get(f"/probe-{number}.php", after=3, status=404)
    client.get("/help")


def flood(log):
    client = log.client(900)
    for number in range(400):
        client.get("/contact", after=number % 8 == 0)


def monitor(log):
    client = log.client(900)
    for _ in range(30):
        client.get("/", after=300)


def crawler(log):
    client = log.client(900)
    for number in range(40):
        client.get(f"/article-{number}", after=log.random.randint(2, 9))


def walker(log):
    for number in range(40):
        log.client(900 + 200 * number).walk(PAGES, after=5, then="/site.css")


def scraper(log):
    for number in range(300):
        log.client(900 + number).get(f"/product-{number}")


def feed_reader(log):
    client = log.client(900)
    for number in range(10):
        client.get("/feed/", after=1700 + 40 * number).get("/comments/feed/", after=1)
        client.get(f"/post-{number}", after=1)


@pytest.mark.parametrize(
    ("robot", "reason", "most_left"),
    [
        (scanner, "scanner", 0),
        (flood, "flood", 0),
        (monitor, "monitor", 0),
        (crawler, "crawler", 0),
        (feed_reader, "feed_reader", 0),
        (walker, "crawler", 3 * len(PAGES)),
        (scraper, "scraper", 60),
    ],
)
def test_a_robot_is_dropped(robot, reason, most_left):
    log = Log()
    clicks = log.people(20)
    robot(log)
    counted = log.counted()
    assert clicks <= counted.clicks <= clicks + most_left
    assert (
        max(counted.dropped.keys() - {"asset", "status", "feed"}, key=counted.dropped.get) == reason
    )
    assert reason not in log.counted(keep_bots=True).dropped


def cached(log):
    log.client(900).walk(log.random.choices(PAGES, k=40), log.pause)
    log.client(950).get("/")
    return 41


def without_referers(log):
    client = log.client(900)
    for page in log.random.choices(PAGES, k=40):
        client.get(page, after=log.pause()).get("/photo.jpg", after=0)
    return 40


def office(log):
    client = log.client(900)
    for number in range(600):
        page, source = (f"/wiki/page-{each % 50}" for each in (number, number - 20))
        client.get(page, source, number % 3 == 0).get("/photo.jpg", page, 0)
    return 600


def opening_tabs(log):
    client = log.client(900).walk(["/shop"], then="/site.css")
    for number in range(25):
        client.get(f"/item-{number}", "/shop", 3 if number == 0 else 1)
        client.get("/photo.jpg", f"/item-{number}", 0)
    return 26


def meeting_errors(log):
    client = log.client(900).walk(["/shop"])
    for number in range(10):
        client.get(f"/gone-{number}", "/shop", status=404)
    client.get("/help", "/shop")
    return 2


def among_scrapers(log):
    for number in range(200):
        log.client(900 + number).get("/deal")
    log.client(1200).get("/deal").get("/site.css", after=0)
    log.client(1200).walk(["/deal", "/cart"])
    log.client(1200).get("/deal", status=304)
    return 4


@pytest.mark.parametrize("person", [cached, without_referers, office, opening_tabs, meeting_errors])
def test_a_person_is_kept(person):
    log = Log()
    clicks = log.people(20) + person(log)
    assert log.counted().clicks == clicks


def test_people_are_kept_among_scrapers_like_them():
    log = Log()
    log.people(20)
    clicks, people = among_scrapers(log), log.requests[-5:]
    with_people = log.counted()
    del log.requests[-len(people) :]
    assert with_people.dropped["scraper"] > 150
    assert with_people.clicks == log.counted().clicks + clicks


def test_where_everybody_is_alike_nobody_is_a_robot():
    log = Log()
    for user in range(5):
        client = log.client(user)
        for number in range(300):
            client.get(PAGES[number % 8], after=number % 9 == 0)
    assert log.counted().clicks == 1500


@pytest.mark.parametrize(
    "agent", ["Uptime-Kuma/2.0", "Gatus/1.0", "Zabbix", "Monit/5.35", "Newsboat/2"]
)
def test_monitors_and_feed_readers_that_say_so(agent):
    assert is_bot(agent)


@pytest.mark.parametrize(
    "app", ["Instagram 380.0", "[FBAN/FBIOS;FBAV/510.0]", "MicroMessenger/8.0"]
)
def test_a_browser_inside_an_app_is_no_bot(app):
    assert not is_bot(f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) Mobile/15E148 {app}")


def test_in_a_log_without_referers_one_who_posts_much_or_is_refused_again_is_kept():
    log = Log()
    client = log.client().get("/")
    for _ in range(20):
        client.get("/save", method="POST").get("/inbox", status=401)
    client.get("/done")
    assert log.counted().clicks == 2
