"""A page that one user alone has seen, in one process and in a group."""

import numpy as np
import pytest

from navtropy.analysis.model import ModelAnalysis
from navtropy.clicks.batch import CLICK, OTHER
from navtropy.clicks.users import user_key
from navtropy.outputs.metrics import model as metrics
from navtropy.runtime.commands import EraseUser, to_json
from navtropy.runtime.transport import envelope
from navtropy.state.part import Part
from tests.support.feeding import edges, feed, finish, live_pipeline, through_bytes
from tests.support.oracles import user_hash
from tests.support.topics import Tasks, deliver, settings_with

OWN = "/profile/ann-of-leeds"
# Ann's page leads to so many others that it adds the most entropy.
CLICKS = [(n, "a", "ann", OWN if n % 2 else f"/p{n}") for n in range(20)]
CLICKS += [(20 + n, "a", f"user{n % 7}", f"/p{n % 10 * 2}") for n in range(60)]


def holds_her_page(parts):
    return any(OWN.encode() in part.to_bytes() for part in parts.values())


def test_it_is_no_label_until_a_second_user_has_seen_it():
    def labels():
        analysis = ModelAnalysis(pipeline.snapshot().site("a"), settings_with().model)
        assert OWN in [page.page for page in analysis.pages(metrics.TOP_PAGES, "entropy_share")]
        samples = (s for family in metrics.families({"a": analysis}) for s in family.samples)
        return {sample.labels["page"] for sample in samples if "page" in sample.labels}

    pipeline = feed(live_pipeline(), CLICKS)
    assert OWN not in labels() and len(labels()) == metrics.TOP_PAGES
    feed(pipeline, [(99, "a", "bo", OWN)])
    assert OWN in labels()


@pytest.mark.parametrize("upgraded", [False, True])
def test_it_goes_when_the_user_is_erased(upgraded):
    parts, pipeline = through_bytes(feed(live_pipeline(), CLICKS).save()), live_pipeline()
    if upgraded:
        del parts["aggregator/viewers/0"]
    pipeline.restore(parts)
    pipeline.erase(user_hash("a", "user0"))
    assert holds_her_page(pipeline.save())
    pipeline.erase(user_hash("a", "ann"))
    assert not holds_her_page(pipeline.save())
    counted = edges(finish(pipeline), "a")
    assert counted["/p4", OTHER] == counted[OTHER, "/p4"] == 1
    assert sum(counted.values()) == len(CLICKS) + 8


def test_in_a_group_it_goes_from_every_checkpoint_before_the_erasure_is_confirmed():
    inputs = [{"log": []}, {"log": []}]
    tasks = Tasks(settings_with(), inputs)
    deliver(tasks, inputs, CLICKS)
    tasks.restart()
    assert sum(holds_her_page(store.load()) for store in tasks.stores) >= 2

    user, row = user_key(tasks.group.key, "a", "ann"), np.zeros(1, CLICK)
    (number,) = tasks.group.partition_of(np.array([user], np.uint64)).tolist()
    row["time"] = max(each.reading.span.newest for each in tasks.progress.partitions.values())
    command = to_json(EraseUser(site="a", user=user))
    message = Part({"rows": row}, {"command": command, "until": int(row["time"][0])})
    tasks.group.write(envelope.records(tasks.group.partition("clicks", number), "test", message))
    for _ in range(5):
        tasks.step()
        if tasks.progress.aggregator.erasures.get(number):
            break
    assert tasks.progress.aggregator.erasures[number] == 1
    assert not any(holds_her_page(store.load()) for store in tasks.stores)
    assert tasks.aggregator.status(tasks.aggregator.reading()).totals.site("a").clicks == len(
        CLICKS
    )
