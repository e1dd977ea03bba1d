"""One client that sends all that the limits allow, with ever new agents, raises no alert."""

import itertools
import random
from ipaddress import ip_address

import numpy as np
import pytest

from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.files import read_file
from navtropy.clicks.ordering import believed_end, in_time_order
from navtropy.commands.simulate import simulate
from navtropy.config.beacon import BeaconSettings
from navtropy.config.input import InputSettings
from navtropy.config.settings import Settings
from navtropy.outputs.beacon.limits import ClientLimits
from navtropy.outputs.beacon.reports import Report, as_clicks
from navtropy.runtime.messages import OrderedClicks
from navtropy.runtime.pipeline import Pipeline
from navtropy.times import DAY, HOUR, SECOND
from tests.support.feeding import status_of
from tests.support.logs import KEY

ORIGIN, ADDRESS = "https://shop.example", "192.0.2.1"
WALKS = {
    "abandons the cart": lambda rng, pages: ["/", "/cart"],
    "wanders": lambda rng, pages: rng.choices(pages, k=20),
    "makes up pages": lambda rng, pages: ["/", f"/p{rng.random()}"],
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A small site, on which a few visitors weigh most."""
    path = tmp_path_factory.mktemp("shop") / "shop.jsonl"
    simulate(out=str(path), duration="4d", sessions_per_day=2000)
    return list(read_file(path, InputSettings(), KEY))


def alerts(shop, walk, settings):
    rng, limits, events, senders = random.Random(0), ClientLimits(settings), [], []
    pages = sorted({page for _, page in shop[0].page_names})
    time = int(shop[0].times[0]) + 3 * DAY
    end = time + 8 * HOUR
    while time < end:
        agent = f"Agent {time}"
        for before, page in itertools.pairwise(["", *walk(rng, pages)]):
            time += 2 * SECOND
            if limits.refusal(ADDRESS, agent, [page], time / SECOND):
                break
            report = Report(page=page, before=before)
            events.append(report.as_event(ORIGIN, ip_address(ADDRESS), agent, time))
            senders.append(limits.sender(ORIGIN, ADDRESS, agent))

    names, pipeline = PageDictionary(), Pipeline(Settings(), live=False)
    batches = *shop, as_clicks(events, senders, InputSettings(), KEY)
    rows = in_time_order(np.concatenate([names.number(batch) for batch in batches]))
    pipeline.count(OrderedClicks(rows, names, believed_end(rows)))
    return status_of(pipeline).alert_view.alerts


@pytest.mark.parametrize("walk", WALKS.values(), ids=WALKS)
def test_one_client_raises_no_alert(shop, walk):
    assert not alerts(shop, walk, BeaconSettings())


def test_an_office_that_is_allowed_many_browsers_can(shop):
    assert alerts(shop, WALKS["abandons the cart"], BeaconSettings(visitors_per_address=500))
