"""Kafka → navtropy → Prometheus → Alertmanager, from the files that Compose runs."""

import pytest
from kafka import KafkaAdminClient

from tests.support.processes import wait_for
from tests.support.stack import Stack, rule_selectors


@pytest.mark.parametrize("service", ["navtropy", "worker"])
def test_the_demo_profiles_incident_reaches_alertmanager_once(tmp_path, service):
    with Stack(tmp_path) as stack:
        stack.start_monitoring()
        stack.start_kafka()
        shape = {
            "num_partitions": int(stack.option("topic", "--partitions")),
            "replication_factor": 1,
        }
        with KafkaAdminClient(
            bootstrap_servers=stack.option("topic", "--bootstrap-server")
        ) as admin:
            admin.create_topics({stack.option("topic", "--topic"): shape}, wait_for_metadata=True)
        programs = [stack.start_navtropy(service, port="8477"), stack.start_navtropy("shop")]

        def by_both_routes():
            assert all(process.poll() is None for process in programs)
            alerts = stack.get("9093", "/api/v2/alerts") or []
            routes = {"alert_id" in alert["labels"]: alert for alert in alerts}
            return len(routes) == 2 and (routes[True], routes[False])

        pushed, from_rules = wait_for(by_both_routes, 300)
        if service == "worker":
            assert [selector for selector in rule_selectors() if not stack.query(selector)] == []

    assert "/cart → /checkout fell" in pushed["annotations"]["description"]
    assert pushed["labels"]["site"] == from_rules["labels"]["site"] == "shop.example"
    assert pushed["status"]["state"] == "active"
    assert from_rules["status"]["inhibitedBy"] == [pushed["fingerprint"]]
