"""Access tokens for the OAUTHBEARER login: from a file, or by OAuth's client credentials grant."""

import threading
import time
from pathlib import Path
from urllib.parse import quote_plus

import httpx
from kafka.errors import SaslAuthenticationFailedError
from kafka.net.sasl.oauth import AbstractTokenProvider

from navtropy.config.kafka import KafkaSettings

_TIMEOUT_SECONDS = 4
_RENEW_AFTER = 0.8
"""Of a token's life. The library logs in again from 85% on, and must then be given a new one."""


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """All clients of a cluster share one, and call it from their own threads."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._token, self._renew_at = "", 0.0

    def token(self) -> str:
        if self._settings.token_file:
            return _read(self._settings.token_file)
        with self._lock:
            if (now := time.monotonic()) >= self._renew_at:
                self._token, seconds = _request(self._settings)
                self._renew_at = now + _RENEW_AFTER * seconds
            return self._token

    def extensions(self) -> dict[str, str]:
        return self._settings.token_extensions


def _read(path: Path) -> str:
    """At each login, because whoever wrote the file replaces it before the token expires."""
    try:
        return path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise SaslAuthenticationFailedError(f"cannot read kafka.token_file: {error}") from error


def _request(settings: KafkaSettings) -> tuple[str, float]:
    """A token and the seconds for which it is valid, as in section 4.4 of RFC 6749."""
    assert settings.token_url and settings.username and settings.password
    client = quote_plus(settings.username), quote_plus(settings.password.get_secret_value())
    form = {"grant_type": "client_credentials"}
    if settings.token_scope:
        form["scope"] = settings.token_scope
    try:
        reply = httpx.post(
            str(settings.token_url),
            data=form,
            auth=client,
            timeout=_TIMEOUT_SECONDS,
            trust_env=settings.token_url.scheme == "https",  # No proxy may see a plain secret.
        )
    except httpx.HTTPError as error:
        raise SaslAuthenticationFailedError(f"kafka.token_url gave no answer: {error}") from error
    if not reply.is_success:
        cause = f"{reply.status_code} {reply.text[:200]!r}"
        raise SaslAuthenticationFailedError(f"kafka.token_url gave no token: {cause}")
    try:
        answer = reply.json()
        return answer["access_token"], float(answer.get("expires_in", 0))
    except (ValueError, LookupError, TypeError):
        raise SaslAuthenticationFailedError("kafka.token_url gave no access_token") from None
