"""Access logs written a request at a time, and what is counted from them."""

import itertools
import json
import random
from collections import Counter
from datetime import UTC, datetime

from navtropy.clicks.batch import OUTSIDE
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.reader import ClickReader
from navtropy.config.settings import Settings
from navtropy.outputs import exports
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.pipeline import Pipeline
from tests.support.feeding import MemoryStore

START = 1_770_000_000
HOST = "https://shop.example"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0"
PAGES = [f"/{name}" for name in ("", "docs", "pricing", "blog", "shop", "cart", "help", "about")]


class Client:
    def __init__(self, log, number, start, agent):
        self._log, self._agent, self.time = log, agent, start
        self._address = f"203.0.{number >> 8}.{number & 255}"

    def get(self, path, referrer=None, after=20, status=200, method="GET", **headers):
        """A referrer that starts with a slash is one of the site's own."""
        self.time += after
        if referrer and referrer[0] == "/":
            referrer = HOST + referrer
        request = {"remote_addr": self._address, "method": method, "uri": path, "status": status}
        request |= {"http_referer": referrer or "-", "http_user_agent": self._agent}
        self._log.requests.append((self.time, request | headers))
        return self

    def walk(self, pages, after=20, then=None):
        """Follow links. `then` is what each page asks for as it loads."""
        for before, page in zip([None, *pages], pages, strict=False):
            self.get(page, before, after() if callable(after) else after)
            if then:
                self.get(then, page, 0)
        return self


class Log:
    def __init__(self):
        self.requests, self.random = [], random.Random(0)
        self._clients = 0

    def client(self, start=0, agent=BROWSER):
        self._clients += 1
        return Client(self, self._clients, start, agent)

    def pause(self):
        return self.random.randint(4, 60)

    def people(self, count, start=0, then="/site.css"):
        """Each views four pages. Returns how many clicks that is."""
        for person in range(count):
            self.client(start + 30 * person).walk(self.random.sample(PAGES, 4), self.pause, then)
        return 4 * count

    def lines(self, referrer=lambda referrer: referrer):
        """In time order: as JSON if a request has more headers than the combined format."""
        for time, request in sorted(self.requests, key=lambda item: item[0]):
            request = request | {"http_referer": referrer(request["http_referer"])}
            if len(request) > 6:
                yield json.dumps(request | {"msec": START + time}).encode() + b"\n"
                continue
            address, method, path, status, came_from, agent = request.values()
            when = f"{datetime.fromtimestamp(START + time, UTC):%d/%b/%Y:%H:%M:%S %z}"
            line = f'{address} - - [{when}] "{method} {path} HTTP/1.1" {status} 9'
            yield f'{line} "{came_from}" "{agent}"\n'.encode()

    def counted(self, **settings):
        return Counted(list(self.lines()), **settings)


class Counted:
    """With `cuts`, the lines come in batches, and the pipeline is restarted after each."""

    def __init__(self, lines, cuts=(), **settings):
        settings, store, dropped = Settings(input=settings), MemoryStore(), Counter()
        reader = ClickReader(settings.input, bytes(16), name="test")
        self.pipeline = Pipeline(settings, live=bool(cuts), quick=True)
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            batch, pages = reader.read(b"".join(lines[start:end])), PageDictionary()
            dropped += batch.dropped
            if len(rows := pages.number(batch)):
                self.pipeline.count(OrderedClicks(rows, pages, int(rows["time"].max())))
            if end:
                store.commit(self.pipeline.save())
                self.pipeline = Pipeline(settings, live=True, quick=True)
                self.pipeline.restore(store.load())
        self.pipeline.finish()
        self.status = self.pipeline.status(InputReport(dropped=dropped))
        self.clicks, self.dropped = self.status.clicks, self.status.dropped
        self.learned = {path.path: path.reason for path in self.status.learned}
        self.edges = edges_of(self.pipeline.aggregator.link_snapshot())
        assert self.clicks + sum(self.dropped.values()) == len(lines)
        assert_closed_walks(self.edges, self.status.totals)

    @property
    def followed(self):
        return followed(self.edges)

    @property
    def returns(self):
        return +Counter({link: inferred for link, (_, inferred) in self.edges.items()})

    @property
    def views(self):
        views = Counter()
        for (_, page), (count, inferred) in self.edges.items():
            views[page] += (count - inferred) * (page != OUTSIDE)
        return +views


def edges_of(links):
    """Each link's count, and how much of it was inferred."""
    sites = [site for site in links.sites if links.links(site).nnz]
    _, *rows = exports.edges(links, sites)
    return {(source, target): (count, inferred) for _, source, target, count, inferred in rows}


def followed(edges):
    """The links between two pages that were seen to be followed."""
    return +Counter(
        {
            (source, target): count - inferred
            for (source, target), (count, inferred) in edges.items()
            if source != target and OUTSIDE not in (source, target)
        }
    )


def links_along(*pages):
    return Counter(itertools.pairwise(pages))


def assert_closed_walks(edges, totals):
    balance = Counter()
    for (source, target), (count, _) in edges.items():
        balance[source] += count
        balance[target] -= count
    assert not any(balance.values())
    for site in map(totals.site, totals.sites):
        assert site.transitions == site.clicks + site.sessions + site.inferred
