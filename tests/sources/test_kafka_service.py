"""The service on a topic whose partitions are read at very different speeds."""

from itertools import pairwise

import orjson

from tests.support.processes import wait_for
from tests.support.serving import Served

START = 1_767_600_000


def event(site, user, page, minute):
    return orjson.dumps({"site": site, "user": user, "page": page, "ts": START + 60 * minute})


def test_a_partition_hours_ahead_ends_no_session_and_an_idle_one_holds_nothing(broker, tmp_path):
    topic, pages = broker.topic(3), [f"/page-{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
    with broker.producer() as producer:
        for step, page in enumerate(pages):
            crowd = [event("busy", user, "/", 20 * step) for user in range(5000)]
            producer.send(topic, b"\n".join(crowd), partition=0)
            producer.send(topic, event("shop", "ann", page, 20 * step), partition=step % 2)
        producer.flush()
    with Served(tmp_path, broker.url(topic), config="[server]\nhold_seconds = 0") as service:
        wait_for(lambda: service.total("navtropy_clicks_total") == 5001 * len(pages))
        assert service.edges("shop") == dict.fromkeys(pairwise(["(outside)", *pages]), 1)
