"""One POST to a receiver, and what came of it, in words that never hold its URL."""

import re
from dataclasses import dataclass

import httpx

from navtropy.alerts.delivery.formats.base import Format
from navtropy.http_client import explain, http_client

TIMEOUT_SECONDS = 10
_REFUSALS = {400, 413, 422}
_MAX_ANSWER_BYTES = 1024


@dataclass(frozen=True)
class Refusal:
    reason: str
    refused: bool = False
    """The receiver blames the message, so sending it again would only block those behind it."""
    retry_seconds: float = 0
    """How long the receiver asked us to wait."""


class Endpoint:
    def __init__(self, format: Format) -> None:
        self._format = format
        self._client: httpx.Client | None = None

    def post(self, body: object) -> Refusal | None:
        try:
            self._client = self._client or http_client(TIMEOUT_SECONDS)
            with self._client.stream("POST", self._format.url, json=body) as response:
                answer = next(response.iter_bytes(), b"")[:_MAX_ANSWER_BYTES]
        except Exception as error:  # The SOCKS library raises errors that httpx does not wrap.
            return Refusal(explain(error))
        return self._judge(response, answer.decode(errors="replace").strip())

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _judge(self, response: httpx.Response, answer: str) -> Refusal | None:
        status = self._format.status(response.status_code, answer)
        if httpx.codes.is_success(status):
            return None
        reason = f"status {status}"
        # A code such as Slack's `channel_is_archived` helps. A longer answer may quote the URL.
        if re.fullmatch(r"[a-z_]{1,40}", answer) and answer not in str(self._format.url):
            reason += f", {answer}"
        wait = re.fullmatch(r"\d{1,9}(\.\d+)?", response.headers.get("Retry-After", ""))
        return Refusal(reason, status in _REFUSALS, float(wait[0]) if wait else 0)
