"""Groups of `navtropy serve` processes."""

import orjson

from benchmarks import workers_faults, workers_incident
from benchmarks.faults import SITE, exported_edges, slices_of_traffic
from tests.support.processes import wait_for
from tests.support.workers import Workers


def test_counts_stay_exact_from_one_to_four_to_two_workers(broker, tmp_path):
    answers, expected = workers_faults.run(broker, 0, tmp_path, ("freeze", "kill", "stop"))
    assert sum(expected.values()) > 5000
    assert answers == [expected, expected]


def test_an_incident_in_unkeyed_input_is_one_alert_as_in_a_single_process(broker, tmp_path):
    [single], [shared], pushed = workers_incident.run(broker, tmp_path, 2)
    assert shared["evidence"][0]["from"] == "/cart"
    for field in ("id", "started", "ended", "evidence"):
        assert shared[field] == single[field]
    assert [message["status"] for message in pushed] == ["firing", "resolved"]


def test_any_worker_answers_and_erases_while_the_input_gains_a_partition(broker, tmp_path):
    topic, slices = broker.topic(2), list(slices_of_traffic(0, 6))
    user = f"/api/v1/sites/{SITE}/users/{orjson.loads(slices[0].split()[0])['user']}"

    def send(lines, partition):
        with broker.producer() as producer:
            producer.send(topic, lines, partition=partition).get()

    with Workers(tmp_path, broker.url(topic)) as workers:
        send(b"not a click\n" + b"".join(slices[:3]), 0)
        workers.add(2)
        owner = workers.settle(2)
        [other] = (worker for worker in workers.running if worker is not owner)
        with broker.admin() as admin:
            admin.create_partitions({topic: 3})
        send(b"".join(slices[3:]), 2)
        expected = exported_edges(tmp_path / "all.jsonl", slices)
        wait_for(lambda: owner.edges(SITE) == other.edges(SITE) == expected)

        lines = 1 + b"".join(slices).count(b"\n")
        wait_for(lambda: other.client.get("/api/v1/input").json()["lines"] == lines)
        assert other.total("navtropy_clicks_total") == 0 < owner.total("navtropy_clicks_total")
        assert other.total("navtropy_worker_connected") == 1
        other.wait_until_ready()
        assert other.get("/") and other.get(f"/api/v1/sites/{SITE}/groups")
        assert other.client.post("/api/v1/events", content=slices[0]).is_client_error
        assert {w.client.get(user).json()["clicks"] > 0 for w in workers.running} == {True}

        def users():
            return owner.client.get(f"/api/v1/sites/{SITE}").json()["users"]

        everyone = len({orjson.loads(line)["user"] for line in b"".join(slices[:-1]).split()})
        wait_for(lambda: users() == everyone)
        assert other.client.delete(user).status_code == 204
        assert {w.client.get(user).status_code for w in workers.running} == {404}
        wait_for(lambda: users() == everyone - 1)
        assert owner.edges(SITE) == expected
