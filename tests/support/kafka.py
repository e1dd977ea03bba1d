"""A real Apache Kafka broker on loopback. `python -m tests.support.kafka` fetches its jars."""

import contextlib
import hashlib
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError

from tests.support.needs import program
from tests.support.processes import free_port, running, wait_for

POM = Path(__file__).with_name("kafka-pom.xml")
CLUSTER_ID = "A" * 21 + "w"
USER, PASSWORD = "reader", "not-a-secret"


def jars():
    """The folder of the broker's jars, which Maven fills on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "navtropy"
    folder = cache / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        maven = program("mvn")
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as draft:
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={draft}/jars"]
            subprocess.run([maven, "-B", "-q", "-f", POM, *goal], check=True, cwd=draft)
            with contextlib.suppress(OSError):  # Another test process may have got there first.
                Path(draft, "jars").rename(folder)
    return folder


def java():
    """The command for a small virtual machine with the broker's classes."""
    return [
        *(program("java"), "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
        *("-Djava.net.preferIPv4Stack=true", "-Dlog4j2.level=WARN", "-cp", f"{jars()}/*"),
    ]


def free_ports(count):
    ports = set()
    while len(ports) < count:
        ports.add(free_port())
    return list(ports)


class Broker:
    """One node with a plain listener on `port`, and two with TLS: `sasl_port` asks for a
    password, and `tls_port` for a client certificate. `plain_sasl_port` has SASL without TLS."""

    def __init__(self, folder):
        self.folder = folder
        self.port, self._controller_port, *others = free_ports(5)
        self.tls_port, self.sasl_port, self.plain_sasl_port = others
        self.address = f"127.0.0.1:{self.port}"
        self.certificate, self.key = folder / "certificate.pem", folder / "key.pem"
        self._properties = folder / "server.properties"
        self._running = contextlib.ExitStack()
        self._names = (f"clicks-{n}" for n in itertools.count())
        self._configure()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        command = [*java(), "kafka.Kafka", self._properties]
        self._running.enter_context(running(command, self.folder / "broker.log", self.port))
        wait_for(self._answers, what="the broker")

    def stop(self):
        """With `kill -9`."""
        self._running.close()

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address)

    def producer(self, **options):
        return contextlib.closing(KafkaProducer(bootstrap_servers=self.address, **options))

    def topic(self, partitions=1, name=None, **configs):
        """Create a topic, and give its name."""
        name = name or next(self._names)
        shape = {"num_partitions": partitions, "replication_factor": 1, "configs": configs}
        with self.admin() as admin:
            admin.create_topics({name: shape}, wait_for_metadata=True)
        return name

    def url(self, *topics):
        return f"kafka://{self.address}/{','.join(topics)}"

    def _answers(self):
        with contextlib.suppress(KafkaError), self.admin() as admin:
            return admin.describe_cluster()["brokers"]

    def _configure(self):
        subprocess.run(
            [
                *(program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"),
                *("-subj", "/CN=broker", "-addext", "subjectAltName=IP:127.0.0.1"),
                *("-out", self.certificate, "-keyout", self.key),
            ],
            check=True,
            capture_output=True,
        )
        keystore = self.folder / "keystore.pem"
        keystore.write_text(self.key.read_text() + self.certificate.read_text())
        listeners = (
            f"PLAINTEXT://{self.address},SSL://127.0.0.1:{self.tls_port},"
            f"SASL_SSL://127.0.0.1:{self.sasl_port},"
            f"SASL_PLAINTEXT://127.0.0.1:{self.plain_sasl_port}"
        )
        modules = {
            "plain": f'plain.PlainLoginModule required user_{USER}="{PASSWORD}"',
            "oauthbearer": "oauthbearer.OAuthBearerLoginModule required"
            ' unsecuredLoginStringClaim_sub="broker"',
            "scram-sha-256": "scram.ScramLoginModule required",
            "scram-sha-512": "scram.ScramLoginModule required",
        }
        logins = "\n".join(
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config="
            f"org.apache.kafka.common.security.{module};"
            for listener in ("sasl_ssl", "sasl_plaintext")
            for mechanism, module in modules.items()
        )
        lines = f"""
            process.roles=broker,controller
            node.id=1
            controller.quorum.bootstrap.servers=127.0.0.1:{self._controller_port}
            controller.listener.names=CONTROLLER
            listeners={listeners},CONTROLLER://127.0.0.1:{self._controller_port}
            advertised.listeners={listeners}
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,\\
                SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
            log.dirs={self.folder / "logs"}
            log.cleaner.dedupe.buffer.size=4194304
            num.network.threads=1
            num.io.threads=2
            broker.heartbeat.interval.ms=500
            broker.session.timeout.ms=4000
            offsets.topic.num.partitions=1
            offsets.topic.replication.factor=1
            transaction.state.log.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            group.initial.rebalance.delay.ms=0
            group.min.session.timeout.ms=1000
            group.max.session.timeout.ms=600000
            ssl.keystore.type=PEM
            ssl.keystore.location={keystore}
            ssl.truststore.type=PEM
            ssl.truststore.location={self.certificate}
            ssl.client.auth=required
            sasl.enabled.mechanisms={",".join(modules).upper()}
            connections.max.reauth.ms=3600000
            {logins}
        """
        self._properties.write_text(lines)
        scram = [f"--add-scram=SCRAM-SHA-{n}=[name={USER},password={PASSWORD}]" for n in (256, 512)]
        storage = ["kafka.tools.StorageTool", "format", "--standalone", "-t", CLUSTER_ID]
        subprocess.run(
            [*java(), *storage, "-c", self._properties, *scram],
            check=True,
            stdout=subprocess.DEVNULL,
        )


if __name__ == "__main__":
    print(jars())
