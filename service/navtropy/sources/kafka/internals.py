"""Everything that touches kafka-python's private members.

`pyproject.toml` bounds the library's version for the sake of this module. Check it before raising
that bound: the tests in `tests/sources/` cover each override.
"""

import contextlib
import random
import ssl
import time
from collections.abc import Iterator
from typing import Any

from kafka import errors
from kafka.consumer.fetcher import Fetcher
from kafka.future import Future
from kafka.net.compat import KafkaNetClient
from kafka.net.inet import create_connection
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.protocol.sasl import SaslAuthenticateRequest

from navtropy.sources.kafka.batches import Lines, decode
from navtropy.sources.kafka.failures import ConnectionFailures

_READ_BYTES = 128 << 10
_HEAD_START_SECONDS = 0.25
"""How long one bootstrap address is tried before the next is tried beside it."""
_LOGIN_REFUSED = (errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError)


def network_client(failures: ConnectionFailures, **config: Any) -> Any:
    """The library's network client, with our connection manager in place of its own."""
    selector = NetworkSelector(**config)
    return KafkaNetClient(selector, _ConnectionManager(selector, failures, **config))


def poll_lines(consumer: Any) -> None:
    """From now on this consumer's `poll` gives `Lines` in place of records.

    Only the unpacking is ours. Leaders, fetch sessions and positions remain the library's.
    """
    consumer._fetcher.PartitionRecords = _PartitionLines


def leave_open_at_exit(producer: Any) -> None:
    """The library closes producers as Python exits, with a traceback if Kafka is away."""
    producer._unregister_cleanup()


def abandon(producer: Any) -> None:
    """Close a producer, whatever it has yet to send."""
    # With records waiting, `close` raises before it stops the sender, which would then run on.
    producer._sender.force_close()
    with contextlib.suppress(errors.KafkaError):
        producer.close(timeout=1)


class _PartitionLines(Fetcher.PartitionRecords):  # type: ignore[misc]
    """What one fetch brought for one partition."""

    def _maybe_skip_record(self, lines: Lines) -> bool:
        return False  # `decode` has left out what lies before the fetch's offset.

    def _unpack_records(self, partition: Any, records: Any, *_: Any) -> Iterator[Lines]:
        aborted = [(each.first_offset, each.producer_id) for each in self.aborted_transactions]
        self.bytes_read = records.size_in_bytes()
        try:
            for lines in decode(bytes(records._buffer), self.fetch_offset, aborted):
                self.next_fetch_offset, self.leader_epoch = lines.next_offset, lines.leader_epoch
                yield lines
        finally:
            self.drain()  # After an error too, or the next `poll` would spin for ever.


class _Transport(KafkaTCPTransport):  # type: ignore[misc]
    """A socket with or without TLS."""

    def _sock_recv(self) -> tuple[bytes, Exception | None]:
        """A broker explains a refusal and closes at once. The library drops bytes that arrive
        together with the close; here they are delivered, and the next read finds the close."""
        pieces = []
        try:
            while piece := self._sock.recv(_READ_BYTES):
                pieces.append(piece)
            error = errors.KafkaConnectionError("the broker closed the connection")
        except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            error = None
        except ssl.SSLError as alert:
            error = errors.KafkaConnectionError(f"TLS failed: {alert}")
        except OSError as cause:
            error = errors.KafkaConnectionError(cause)
        return b"".join(pieces), None if pieces else error


class _TlsTransport(_Transport, KafkaSSLTransport):  # type: ignore[misc]
    async def handshake(self, timeout_at: float | None = None) -> None:
        """The library's own handshake waits for ever on a silent address."""
        while True:
            try:
                return self._sock.do_handshake()  # type: ignore[no-any-return]
            except ssl.SSLWantReadError:
                await self._net.wait_read(self._sock, timeout_at)
            except ssl.SSLWantWriteError:
                await self._net.wait_write(self._sock, timeout_at)


class _ConnectionManager(KafkaConnectionManager):  # type: ignore[misc]
    """Records why connections fail, which the library only logs, and tries every bootstrap
    address, where the library spends its whole timeout on one."""

    def __init__(self, net: Any, failures: ConnectionFailures, **config: Any) -> None:
        super().__init__(net, **config)
        self._failures = failures

    async def _build_transport(self, node: Any, timeout_at: float | None = None) -> Any:
        options = self.config["socket_options"]
        socket = await create_connection(self._net, node.host, node.port, options, None, timeout_at)
        if not self.ssl_enabled:
            return _Transport(self._net, socket, node.host)
        context = self.config["ssl_context"]
        transport = _TlsTransport(self._net, socket, node.host, ssl_context=context)
        try:
            await transport.handshake(timeout_at)
        except (OSError, errors.KafkaTimeoutError) as error:
            transport.close()
            raise errors.KafkaConnectionError(f"the TLS handshake failed: {error}") from error
        return transport

    async def _connect(self, node: Any, conn: Any, *arguments: Any, **options: Any) -> None:
        await super()._connect(node, conn, *arguments, **options)
        if conn.connected:
            self._failures.clear(_address(node))
        elif not (self.closed or (self.bootstrapped and self.cluster.is_bootstrap(node.node_id))):
            self._failures.record(_address(node), _why_not_connected(conn))

    async def _do_bootstrap(self, deadline: float | None) -> None:
        brokers, outcome = self.cluster.bootstrap_brokers(), Future()
        for turn, broker in enumerate(random.sample(brokers, len(brokers))):
            self.call_soon(self._bootstrap_from, broker, turn * _HEAD_START_SECONDS, outcome)
        try:
            await self.wait_for(outcome, deadline and 1000 * (deadline - time.monotonic()))
        except errors.KafkaTimeoutError as timeout:
            outcome.failure(timeout)
            causes = self._failures.describe(map(_address, brokers))
            raise errors.KafkaConnectionError(causes) from None
        finally:
            for broker in brokers:
                self.close(broker.node_id)
        self.cluster.start_refresh_loop()

    async def _bootstrap_from(self, broker: Any, delay: float, outcome: Any) -> None:
        """Ask one address for the cluster's metadata, until any address has settled `outcome`."""
        await self._net.sleep(delay)
        while not (outcome.is_done or self.closed):
            conn = None
            try:
                conn = self.get_connection(broker.node_id, refresh_metadata_on_err=False)
                await conn
                await self.cluster.refresh_metadata(broker.node_id)
            except Exception as error:
                if outcome.is_done:
                    return
                cause = _why_not_connected(conn) if conn and conn.init_future.failed() else error
                self._failures.record(_address(broker), cause)
                if isinstance(cause, _LOGIN_REFUSED):
                    outcome.failure(cause)
            else:
                if self.cluster.brokers() and not outcome.is_done:
                    outcome.success(None)
            await self._net.sleep(self.update_backoff(broker.node_id) / 1000)


def _address(node: Any) -> str:
    return f"{node.host}:{node.port}"


def _why_not_connected(conn: Any) -> Any:
    error = conn.init_future.exception
    unanswered = conn.parser.in_flight_requests if conn.parser else ()
    logging_in = any(sent.request_api_key == SaslAuthenticateRequest.API_KEY for sent in unanswered)
    if logging_in and isinstance(error, errors.KafkaConnectionError):
        # A proxy, or a reset, may keep the broker's explanation from us.
        return errors.SaslAuthenticationFailedError(
            "the broker closed the connection at the login, as for a wrong username or password"
        )
    return error
