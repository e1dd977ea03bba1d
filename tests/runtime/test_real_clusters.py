"""Workers on clusters that have a policy for topics, replicas, and limits of their own."""

import contextlib
from datetime import datetime

import httpx
import pytest
from kafka.admin import ConfigResource
from kafka.errors import InvalidReplicationFactorError, PolicyViolationError

from navtropy.config.settings import load_settings
from navtropy.runtime.group.stall import StallMonitor
from navtropy.runtime.transport import creation
from navtropy.times import DAY, MINUTE, SECOND, to_datetime, wall_clock
from tests.support.processes import free_port, wait_for
from tests.support.receivers import webhook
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


def test_a_worker_that_cannot_work_is_not_ready_says_why_and_alerts(broker, tmp_path):
    too_long = "[kafka]\nworker_timeout_seconds = 1000"  # The broker allows ten minutes.
    with webhook() as hook, contextlib.ExitStack() as stack:
        alerts = f'[alerts]\nwebhooks = ["{hook.url}"]\nsource_unreachable_minutes = 0.01'
        nowhere = f"kafka://127.0.0.1:{free_port()}/clicks"
        groups = {
            "ECONNREFUSED": Workers(tmp_path, nowhere, f"checkpoint_seconds = 1\n{alerts}"),
            "InvalidSessionTimeout": Workers(tmp_path, broker.url(broker.topic()), too_long),
        }
        for workers in groups.values():
            stack.enter_context(workers).add()
        for words, workers in groups.items():
            (worker,) = workers.running
            wait_for(lambda worker=worker, words=words: words in readiness(worker))
            assert readiness(worker).startswith("503")
            assert worker.get("/metrics") and worker.get("/-/healthy")
        assert "no site is watched" in wait_for(lambda: hook.taken)[0]["text"]


def test_workers_send_one_alert_for_a_stalled_group_and_none_for_time_spent_stopped():
    start = wall_clock()
    committed = start - DAY
    with webhook() as hook, contextlib.ExitStack() as stack:
        server = {"group": "shop", "sources": ["kafka://127.0.0.1/clicks"]}
        settings = load_settings(None, server=server, alerts={"webhooks": [hook.url]})
        monitors = [StallMonitor(settings, start + n * SECOND) for n in range(2)]

        def at(minutes, committed):
            for monitor in monitors:
                monitor.check(start + minutes * MINUTE, committed, ["the broker's words"])
            return monitors[0].sentences

        for monitor in monitors:
            monitor.start()
            stack.callback(monitor.stop)
        assert at(0, committed) == []
        assert at(5, committed)[0].endswith("no site is watched: the broker's words")
        at(6, committed)
        wait_for(lambda: len(hook.taken) == 2)
        assert at(7, start + 7 * MINUTE) == []
        wait_for(lambda: len(hook.taken) == 4)
    assert [message["status"] for message in hook.taken] == ["firing"] * 2 + ["resolved"] * 2
    alerts = [message["alert"] for message in hook.taken]
    assert len({alert["id"] for alert in alerts}) == 1
    assert datetime.fromisoformat(alerts[0]["started"]) == to_datetime(start + 6 * MINUTE)
