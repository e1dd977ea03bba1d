"""Reaching a cluster and logging in, and what is said when that fails."""

import random
import socket
import threading

import pytest
from kafka import KafkaAdminClient
from kafka.errors import KafkaConnectionError, KafkaTimeoutError, SaslAuthenticationFailedError

from navtropy.config.kafka import KafkaSettings
from navtropy.errors import NavtropyError
from navtropy.sources.kafka.connection import Address, Cluster
from navtropy.sources.kafka.producer import produce
from tests.support import kafka_relay
from tests.support.kafka import PASSWORD, USER
from tests.support.processes import free_port, wait_for


def cluster_at(*ports, **settings):
    servers = ",".join(f"127.0.0.1:{port}" for port in ports)
    return Cluster(Address.parse(f"kafka://{servers}/clicks"), KafkaSettings(**settings))


def why_not_connected(cluster):
    """It tries briefly, and again if a busy machine has left no time for an answer."""

    def cause():
        with pytest.raises(KafkaConnectionError) as failure:
            cluster.connect(KafkaAdminClient, bootstrap_timeout_ms=300)
        return "no answer" not in str(failure.value) and str(failure.value)

    return wait_for(cause)


@pytest.mark.parametrize("sasl", [None, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_tls_with_a_certificate_or_a_password(broker, reader, sasl):
    topic, settings = broker.topic(), {"tls": True, "ca_file": broker.certificate}
    if sasl:
        settings |= {"sasl": sasl, "username": USER, "password": PASSWORD}
    else:
        settings |= {"cert_file": broker.certificate, "key_file": broker.key}
    url = f"kafka://127.0.0.1:{broker.sasl_port if sasl else broker.tls_port}/{topic}"
    produce(url, KafkaSettings(**settings), [(b"user", b"A")])
    assert reader(url, **settings).read(1) == ["A"]


def test_a_wrong_password_and_an_unknown_authority_are_named(broker, reader, caplog, monkeypatch):
    monkeypatch.setattr("navtropy.sources.kafka.connection.BOOTSTRAP_TIMEOUT_MS", 1000)
    caplog.set_level("CRITICAL", "kafka")  # Users see only our own log.
    caplog.set_level("WARNING")
    url = f"kafka://127.0.0.1:{broker.sasl_port}/clicks"
    login = {"tls": True, "sasl": "PLAIN", "username": USER, "password": "mistyped"}
    readers = [reader(url, **login, ca_file=broker.certificate)]
    wait_for(lambda: "Authentication" in caplog.text)
    readers[0].stop()
    readers.append(reader(url, **login))
    wait_for(lambda: "certificate verify failed" in caplog.text)
    assert "mistyped" not in caplog.text
    assert not any(reading.source.reachable for reading in readers)


@pytest.mark.parametrize("sasl", ["PLAIN", "SCRAM-SHA-512"])
@pytest.mark.parametrize(
    ("ending", "words"),
    [
        (kafka_relay.answer_and_stay, "Authentication failed"),
        (kafka_relay.answer_and_close, "Authentication failed"),
        (kafka_relay.close_unanswered, "wrong username or password"),
        (kafka_relay.reset_unanswered, "wrong username or password"),
    ],
)
def test_a_wrong_password_is_named_however_the_connection_ends(broker, sasl, ending, words):
    def intercept(client, request, forward):
        response = forward(request)
        if kafka_relay.api_key(request) == kafka_relay.SASL_AUTHENTICATE and b"failed" in response:
            return ending(client, response)
        return response

    login = KafkaSettings(sasl=sasl, username=USER, password="mistyped")
    with (
        kafka_relay.relay(broker.plain_sasl_port, intercept) as port,
        pytest.raises(NavtropyError, match=words),
    ):
        produce(f"kafka://127.0.0.1:{port}/clicks", login, [])


def test_one_cluster_is_not_blamed_for_the_failure_of_another(broker):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        waiting = cluster_at(silent.getsockname()[1])
        refused = cluster_at(broker.plain_sasl_port, sasl="PLAIN", username=USER, password="x")
        with pytest.raises(SaslAuthenticationFailedError):
            refused.connect(KafkaAdminClient)
        with pytest.raises(KafkaConnectionError) as failure:
            waiting.connect(KafkaAdminClient, bootstrap_timeout_ms=50)
        assert waiting.explain(failure.value) == f"127.0.0.1:{silent.getsockname()[1]}: no answer"
    assert "Authentication failed" in refused.explain(KafkaTimeoutError())


@pytest.mark.parametrize("tls", [False, True])
def test_silent_bootstrap_addresses_do_not_keep_us_from_one_that_answers(broker, monkeypatch, tls):
    monkeypatch.setattr(random, "sample", lambda brokers, count: brokers)
    files = {"ca_file": broker.certificate, "cert_file": broker.certificate, "key_file": broker.key}
    port, settings = (broker.tls_port, files | {"tls": True}) if tls else (broker.port, {})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cluster = cluster_at(silent.getsockname()[1], port, **settings)
        with cluster.connect(KafkaAdminClient) as admin:
            assert admin.describe_cluster()["brokers"]


def test_a_port_that_wants_tls_is_named(broker):
    assert "kafka.tls = true" in why_not_connected(cluster_at(broker.tls_port))


def test_failing_to_connect_leaves_no_thread():
    cluster = cluster_at(free_port())
    before = set(threading.enumerate())
    assert "ECONNREFUSED" in why_not_connected(cluster)
    wait_for(lambda: set(threading.enumerate()) <= before, 10)


@pytest.mark.parametrize(
    "url", ["kafka://", "kafka://h:1", "kafka://h:99999/t", "kafka://h:1/a b", "kafka://u:pw@h/t"]
)
def test_a_bad_address_is_refused(url):
    with pytest.raises(NavtropyError) as refusal:
        Address.parse(url)
    assert "pw" not in str(refusal.value)


@pytest.mark.parametrize("settings", [{"sasl": "PLAIN"}, {"password": "x"}, {"ca_file": __file__}])
def test_settings_that_would_be_ignored_are_refused(settings):
    with pytest.raises(ValueError, match=r"go together|need tls"):
        KafkaSettings(**settings)
