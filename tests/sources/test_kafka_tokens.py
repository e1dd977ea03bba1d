"""Logins without a Kafka password: OAUTHBEARER on a real broker, and MSK's on a stand-in."""

import base64
import os
import ssl
import struct
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import orjson
import pytest
from botocore import auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from kafka import KafkaAdminClient
from kafka.errors import SaslAuthenticationFailedError
from kafka.protocol.sasl import (
    SaslAuthenticateRequest,
    SaslAuthenticateResponse,
    SaslHandshakeResponse,
)

from navtropy.config.kafka import KafkaSettings
from navtropy.errors import NavtropyError
from navtropy.sources.kafka import msk
from navtropy.sources.kafka.connection import Address, Cluster
from navtropy.sources.kafka.producer import produce
from tests.support import kafka_relay
from tests.support.kafka_reading import send

AWS = {"access_key": "AKIDEXAMPLE", "secret_key": "made-up", "token": "made/up+token"}


def unsigned_token(seconds):
    """A JSON Web Token, which Kafka's built-in validator takes without a signature."""
    parts = {"alg": "none"}, {"sub": "navtropy", "exp": time.time() + seconds}
    encoded = (base64.urlsafe_b64encode(orjson.dumps(part)).strip(b"=") for part in parts)
    return b".".join([*encoded, b""]).decode()


@pytest.fixture
def issuer():
    """A token endpoint that knows one client."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            known = base64.b64decode(self.headers["Authorization"].split()[1]) == b"app:s%3Acret"
            server.forms.append(form)
            token = {"access_token": unsigned_token(server.seconds), "expires_in": server.seconds}
            self.send_response(200 if known else 401)
            self.end_headers()
            self.wfile.write(orjson.dumps(token if known else {"error": "invalid_client"}))

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.forms, server.seconds = [], 3600
        server.login = {
            "sasl": "OAUTHBEARER",
            "token_url": f"http://127.0.0.1:{server.server_port}/token",
            "username": "app",
            "password": "s:cret",
        }
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def test_one_token_serves_all_connections(broker, reader, issuer):
    topic = broker.topic()
    send(broker, topic, "A")
    login = issuer.login | {"token_scope": "read", "token_extensions": {"logicalCluster": "one"}}
    url = f"kafka://127.0.0.1:{broker.sasl_port}/{topic}"
    assert reader(url, tls=True, ca_file=broker.certificate, **login).read(1) == ["A"]
    assert issuer.forms == [{"grant_type": ["client_credentials"], "scope": ["read"]}]


def test_reading_goes_on_after_a_token_has_expired(broker, reader, issuer):
    issuer.seconds, topic = 2, broker.topic()
    reading = reader(f"kafka://127.0.0.1:{broker.plain_sasl_port}/{topic}", **issuer.login)
    reading.until(lambda: reading.source.reachable and len(issuer.forms) >= 3)
    send(broker, topic, "A")
    assert reading.read(1) == ["A"]


def test_a_refused_client_is_named(broker, issuer):
    login = KafkaSettings(**issuer.login | {"password": "mistyped"})
    with pytest.raises(NavtropyError, match=r"token_url gave no token: 401 .*invalid_client"):
        produce(f"kafka://127.0.0.1:{broker.plain_sasl_port}/clicks", login, [])


def test_a_token_file_is_read_at_each_login(broker, tmp_path):
    (file := tmp_path / "token").write_text(unsigned_token(-3600))
    address = Address.parse(f"kafka://127.0.0.1:{broker.plain_sasl_port}/clicks")
    cluster = Cluster(address, KafkaSettings(sasl="OAUTHBEARER", token_file=file))
    with pytest.raises(SaslAuthenticationFailedError, match="invalid_token"):
        cluster.connect(KafkaAdminClient)
    file.write_text(unsigned_token(3600) + "\n")
    with cluster.connect(KafkaAdminClient) as admin:
        assert admin.describe_cluster()["brokers"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sasl": "OAUTHBEARER"}, "token_url or token_file"),
        ({"sasl": "OAUTHBEARER", "token_url": "https://id.example"}, "go together"),
        ({"sasl": "OAUTHBEARER", "token_file": __file__, "token_scope": "a"}, "needs token_url"),
        ({"token_url": "http://id.example"}, "https"),
        ({"token_file": __file__}, "need sasl"),
        ({"sasl": "AWS_MSK_IAM"}, "tls = true"),
        ({"sasl": "AWS_MSK_IAM", "tls": True, "username": "a", "password": "b"}, "no username"),
    ],
)
def test_logins_that_cannot_work_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        KafkaSettings(**settings)


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Made-up credentials, and nowhere else for botocore to look."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": tmp_path / "none",
        "AWS_SHARED_CREDENTIALS_FILE": tmp_path / "none",
        "BOTO_CONFIG": tmp_path / "none",
        "AWS_ACCESS_KEY_ID": AWS["access_key"],
        "AWS_SECRET_ACCESS_KEY": AWS["secret_key"],
        "AWS_SESSION_TOKEN": AWS["token"],
        "AWS_REGION": "eu-west-1",
    }.items():
        monkeypatch.setenv(name, str(value))
    msk._session.cache_clear()
    yield
    msk._session.cache_clear()


def botocore_signature(login, region, monkeypatch):
    """What AWS's own library makes of the same request at the same second."""
    signed_at = datetime.strptime(login["x-amz-date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    monkeypatch.setattr(auth, "get_current_datetime", lambda: signed_at)
    request = AWSRequest("GET", f"https://{login['host']}/?Action=kafka-cluster%3AConnect")
    auth.SigV4QueryAuth(Credentials(**AWS), "kafka-cluster", region, 900).add_auth(request)
    return parse_qs(urlsplit(request.url).query)["X-Amz-Signature"][0]


def test_the_iam_login_is_signed_as_aws_signs(broker, aws, monkeypatch):
    logins = []

    def stand_in(client, request, forward):
        key, version, correlation = struct.unpack_from(">hhi", request, 4)
        if key == kafka_relay.SASL_HANDSHAKE:
            response = SaslHandshakeResponse[version](error_code=0, mechanisms=["AWS_MSK_IAM"])
        elif key == kafka_relay.SASL_AUTHENTICATE:
            sent = SaslAuthenticateRequest.decode(request, version, header=True, framed=True)
            logins.append(orjson.loads(sent.auth_bytes))
            response = SaslAuthenticateResponse[version](error_code=0, auth_bytes=b"{}")
        else:
            return forward(request)
        response.with_header(correlation_id=correlation)
        return response.encode(header=True, framed=True)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(broker.certificate, broker.key)
    settings = KafkaSettings(sasl="AWS_MSK_IAM", tls=True, ca_file=broker.certificate)
    with kafka_relay.relay(broker.port, stand_in, tls) as port:
        cluster = Cluster(Address.parse(f"kafka://127.0.0.1:{port}/clicks"), settings)
        cluster.connect(KafkaAdminClient).close()
    assert logins[0]["x-amz-signature"] == botocore_signature(logins[0], "eu-west-1", monkeypatch)


@pytest.mark.parametrize("service", ["kafka", "kafka-serverless"])
def test_the_region_is_that_of_the_broker(aws, service):
    host = f"b-1.shop.abc123.c2.{service}.us-east-2.amazonaws.com"
    login = msk._IamLogin(host=host, security_protocol="SASL_SSL").auth_bytes()  # Nothing is sent.
    assert "/us-east-2/kafka-cluster/" in orjson.loads(login)["x-amz-credential"]


def test_missing_aws_credentials_are_named(aws, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(SaslAuthenticationFailedError, match="no AWS credentials"):
        msk._IamLogin(host="127.0.0.1", security_protocol="SASL_SSL").auth_bytes()
