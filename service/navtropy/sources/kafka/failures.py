"""Kafka's failures in one line each, for logs and for the readiness probe."""

from collections.abc import Iterable

from kafka.errors import InvalidReceiveError, KafkaConnectionError, KafkaTimeoutError


def explain(error: BaseException) -> str:
    if isinstance(error, InvalidReceiveError):
        return "the answer is not Kafka's: this may be a TLS port, which needs kafka.tls = true"
    cause = error.args[0] if type(error) is KafkaConnectionError and error.args else error
    return " ".join((str(cause) or type(error).__name__).split())


class ConnectionFailures:
    """Why the latest connection to each address of one cluster failed, unless it succeeded.

    The clients' network threads write here, each change in one step of the dictionary.
    """

    def __init__(self) -> None:
        self._causes: dict[str, str] = {}

    def record(self, address: str, error: BaseException) -> None:
        self._causes[address] = explain(error)

    def clear(self, address: str) -> None:
        self._causes.pop(address, None)

    def describe(self, addresses: Iterable[str]) -> str:
        causes = self._causes.copy()
        return "; ".join(f"{address}: {causes.get(address, 'no answer')}" for address in addresses)

    def explain(self, error: BaseException) -> str:
        """A timeout or a lost connection does not say which broker failed, or why. This adds it."""
        text = explain(error)
        if not isinstance(error, KafkaTimeoutError | KafkaConnectionError):
            return text
        causes = self._causes.copy()
        if unnamed := [address for address in causes if address not in text]:
            named = self.describe(unnamed)
            return named if text in causes.values() else f"{text} ({named})"
        return text
