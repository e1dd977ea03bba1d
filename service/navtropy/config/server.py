"""The `[server]` table."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from navtropy.config.section import Section


def split_address(text: str) -> tuple[str, int | None]:
    """The host, in lower case and without brackets, and the port of `HOST[:PORT]`."""
    url = urlsplit(f"//{text}")
    if not url.hostname or url.netloc != text or "@" in text:
        raise ValueError("not HOST[:PORT]")
    return url.hostname, url.port


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _address(text: str) -> str:
    try:
        if split_address(text)[1] is not None:
            return text
    except ValueError:
        pass
    raise ValueError("should be HOST:PORT, such as 127.0.0.1:8477, 0.0.0.0:8477 or [::1]:8477")


def _host(text: str) -> str:
    try:
        if "*" not in text:
            return split_address(text)[0]
    except ValueError:
        pass
    raise ValueError("should be one host name, such as navtropy.example")


def _token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if not text or not all("!" <= character <= "~" for character in text):
        raise ValueError("should be printable ASCII without spaces")
    return token


class ServerSettings(Section):
    listen: Annotated[str, AfterValidator(_address)] = "127.0.0.1:8477"
    """`HOST:PORT` to serve on. Off loopback, all but health and `/metrics` needs the token."""
    sources: list[str] = Field(default=[])
    """Files, globs, `-`, `http`, `beacon` or `kafka://HOST:PORT/TOPIC`. `--source` replaces it."""
    state: Path = Path("navtropy-state")
    """The folder for checkpoints, the HTTP spool and the token."""
    group: str | None = Field(default=None, min_length=1)
    """The Kafka consumer group in which this process is one of several workers."""
    token: Annotated[SecretStr, AfterValidator(_token)] | None = None
    """The access token, asked for on loopback too. Unset, one is made where one is needed."""
    allowed_hosts: tuple[Annotated[str, AfterValidator(_host)], ...] = ()
    """Names under which browsers reach the service, such as that of a reverse proxy."""
    checkpoint_seconds: float = Field(default=30, gt=0, le=86_400)
    """The time between checkpoints. After a crash, input since the last one is read again."""
    analysis_seconds: float = Field(default=5, gt=0, le=86_400)
    """The least time between two rounds of analysis."""
    hold_seconds: float = Field(default=8, ge=0, le=3600)
    """How long a live click is held, so that earlier ones can still be put before it."""
    max_wait_minutes: float = Field(default=75, ge=1, le=180)
    """The longest that a stream may usually be late, and how much longer a stall is waited out."""
    max_body_bytes: int = Field(default=16 << 20, ge=1024, le=1 << 30)
    """The largest body that `POST /api/v1/events` takes."""

    @property
    def host(self) -> str:
        return split_address(self.listen)[0]

    @property
    def port(self) -> int:
        return split_address(self.listen)[1] or 0
