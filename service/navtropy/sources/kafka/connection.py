"""From a `kafka://` address and the settings to a connected client."""

import logging
import re
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

from kafka import KafkaConsumer

from navtropy.config.kafka import KafkaSettings
from navtropy.errors import NavtropyError
from navtropy.sources.kafka.failures import ConnectionFailures
from navtropy.sources.kafka.internals import network_client, poll_lines

BOOTSTRAP_TIMEOUT_MS = 5_000

READING = {
    "isolation_level": "read_committed",
    "enable_auto_commit": False,
    "auto_offset_reset": "none",  # Any other choice jumps over lost offsets in silence.
    "allow_auto_create_topics": False,
    "metrics_enabled": False,
    "fetch_max_bytes": 4 << 20,
    "fetch_max_wait_ms": 100,  # A resumed partition waits this long behind idle ones.
    "max_poll_records": 20_000,
}
"""The options of every consumer of clicks."""

_SERVER = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?", re.ASCII)
_TOPIC = re.compile(r"[\w.-]{1,249}", re.ASCII)


@dataclass(frozen=True)
class Address:
    servers: tuple[str, ...]
    topics: tuple[str, ...]

    @classmethod
    def parse(cls, url: str) -> Self:
        if "@" in url:
            raise NavtropyError("Kafka credentials go in the [kafka] settings, not in the address")
        hosts, _, names = url.removeprefix("kafka://").partition("/")
        servers, topics = hosts.split(","), names.split(",")
        matches = map(_SERVER.fullmatch, servers)
        if not all(m and int(m[1] or 0) < 65536 for m in matches) or not all(
            map(_TOPIC.fullmatch, topics)
        ):
            raise NavtropyError(f"{url!r} is not kafka://HOST:PORT[,HOST:PORT]/TOPIC[,TOPIC]")
        return cls(tuple(servers), tuple(dict.fromkeys(topics)))


class Cluster:
    """Makes clients of one cluster."""

    def __init__(self, address: Address, settings: KafkaSettings) -> None:
        transport = "SSL" if settings.tls else "PLAINTEXT"
        self.options: dict[str, Any] = {
            "bootstrap_servers": list(address.servers),
            "client_id": "navtropy",
            "bootstrap_timeout_ms": BOOTSTRAP_TIMEOUT_MS,
            "reconnect_backoff_max_ms": 2_000,
            "security_protocol": f"SASL_{transport}" if settings.sasl else transport,
            "ssl_context": _tls_context(settings) if settings.tls else None,
            **_login(settings),
        }
        self._failures = ConnectionFailures()
        # The library logs several lines for every retry. We log one, with `explain`.
        logging.getLogger("kafka").propagate = False

    def connect(self, kind: Callable[..., Any], **options: Any) -> Any:
        """A consumer, producer or admin client."""
        networks = []

        def network(**config: Any) -> Any:
            networks.append(network_client(self._failures, **config))
            return networks[-1]

        try:
            return kind(**self.options | options, kafka_client=network)
        except BaseException:
            for made in networks:  # A client that fails to connect leaves its thread running.
                made.close()
            raise

    def line_consumer(self, **options: Any) -> Any:
        """A consumer whose `poll` gives each partition's `Lines`, a few megabytes each at most."""
        consumer = self.connect(KafkaConsumer, **READING | {"max_poll_records": 8} | options)
        poll_lines(consumer)
        return consumer

    def explain(self, error: BaseException) -> str:
        """One line on a failure of one of this cluster's clients."""
        return self._failures.explain(error)


def _login(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {"sasl_mechanism": settings.sasl}
    if settings.sasl == "OAUTHBEARER":
        from navtropy.sources.kafka.oauth import TokenProvider  # Its HTTP client is slow to load.

        options["sasl_oauth_token_provider"] = TokenProvider(settings)
    elif settings.sasl == "AWS_MSK_IAM":
        if not find_spec("botocore"):
            raise NavtropyError("AWS_MSK_IAM needs the aws extra: pip install '.[aws]'")
        from navtropy.sources.kafka import msk

        msk.register()
    elif settings.password:
        options["sasl_plain_username"] = settings.username
        options["sasl_plain_password"] = settings.password.get_secret_value()
    return options


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            # With no password at all, OpenSSL would ask for one on the terminal.
            password = settings.key_password.get_secret_value() if settings.key_password else ""
            context.load_cert_chain(settings.cert_file, settings.key_file, password)
    except OSError as error:
        raise NavtropyError(f"cannot load the TLS files in [kafka]: {error}") from error
    return context
