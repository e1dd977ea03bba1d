"""Workers on clusters that have a policy for topics, replicas, and limits of their own."""

import contextlib

import httpx
import pytest
from kafka.admin import ConfigResource
from kafka.errors import InvalidReplicationFactorError, PolicyViolationError

from navtropy.runtime.transport import creation
from tests.support.processes import free_port, wait_for
from tests.support.workers import Workers


class WithPolicy:
    """A real admin client, behind the checks that a managed service makes on new topics."""

    def __init__(self, admin, refuses):
        self._admin, self._refuses = admin, refuses

    def create_topics(self, topics, **options):
        (topic,) = topics.values()
        for key, value in topic["configs"].items():
            if self._refuses(key, value):
                words = f"{key}={value} is not allowed here"
                return {
                    "topics": [{"error_code": PolicyViolationError.errno, "error_message": words}]
                }
        return self._admin.create_topics(topics, **options)


def own_configs(admin, name):
    admin.wait_for_topics([name])
    configs = admin.describe_configs([ConfigResource("TOPIC", name)])["topic"][name]
    return {
        key: config["value"]
        for key, config in configs.items()
        if config["config_source"] == "DYNAMIC_TOPIC_CONFIG"
    }


def test_a_topic_is_made_with_the_nearest_configs_that_a_policy_allows(broker, caplog):
    least = {"segment.bytes": 50 << 20, "max.compaction.lag.ms": 6 * 3_600_000}

    def refuses(key, value):
        return key == "segment.ms" or (key in least and int(value) < least[key])

    with broker.admin() as admin:
        creation.create(WithPolicy(admin, refuses), "limited", 1, 1, creation.SMALL_TABLE)
        assert own_configs(admin, "limited") == {
            "cleanup.policy": "compact",
            "delete.retention.ms": "600000",
            "min.compaction.lag.ms": "0",
            **{key: str(value) for key, value in least.items()},
        }
    assert "segment.ms = the default" in caplog.text
    assert "segment.ms=600000 is not allowed here" in caplog.text


def test_a_policy_that_would_lose_records_is_reported_in_its_own_words(broker):
    with broker.admin() as admin:
        policy = WithPolicy(admin, lambda key, value: key == "retention.ms")
        with pytest.raises(PolicyViolationError, match=r"retention\.ms=-1 is not allowed here"):
            creation.create(policy, "never-made", 1, 1, creation.QUEUE)
        assert not creation.describe(admin, ["never-made"])


def test_the_replicas_of_the_input_are_asked_for(broker):
    moving = {"partitions": [{"replica_nodes": [1, 2, 3, 4]}, {"replica_nodes": [1, 2, 3]}]}
    with broker.admin() as admin, pytest.raises(InvalidReplicationFactorError, match=r"3 .*only 1"):
        creation.create(admin, "replicated", 1, creation.replicas(moving), creation.QUEUE)


def readiness(worker):
    with contextlib.suppress(httpx.TransportError):
        reply = worker.client.get("/-/ready")
        return f"{reply.status_code} {reply.text}"
    return ""


def test_a_worker_that_cannot_work_is_not_ready_and_says_why(broker, tmp_path):
    too_long = "[kafka]\nworker_timeout_seconds = 1000"  # The broker allows ten minutes.
    with (
        Workers(tmp_path, f"kafka://127.0.0.1:{free_port()}/clicks") as cut_off,
        Workers(tmp_path, broker.url(broker.topic()), too_long) as refused,
    ):
        for workers in cut_off, refused:
            workers.add()
        for workers, words in (cut_off, "ECONNREFUSED"), (refused, "InvalidSessionTimeout"):
            (worker,) = workers.running
            wait_for(lambda worker=worker, words=words: words in readiness(worker))
            assert readiness(worker).startswith("503")
            assert worker.get("/metrics") and worker.get("/-/healthy")
