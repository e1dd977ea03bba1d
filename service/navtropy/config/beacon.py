"""The `[beacon]` table."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from navtropy.config.section import Section

_USUAL_PORTS = {"http": 80, "https": 443}


def _origin(text: str) -> str:
    """As a browser spells it in the Origin header."""
    try:
        url = urlsplit(text.strip())
        host, port = (url.hostname or "").encode("idna").decode(), url.port
    except ValueError:
        host = ""
    if not host or url.scheme not in _USUAL_PORTS or url.path not in ("", "/") or "*" in host:
        raise ValueError("should be one scheme and host, such as https://shop.example")
    host = f"[{host}]" if ":" in host else host
    return f"{url.scheme}://{host}" + (
        "" if port in (None, _USUAL_PORTS[url.scheme]) else f":{port}"
    )


class BeaconSettings(Section):
    origins: tuple[Annotated[str, AfterValidator(_origin)], ...] = ()
    """The sites whose pages may report to `--source beacon`, such as `https://shop.example`."""
    views_per_hour: int = Field(default=1200, ge=4)
    """From one address. A quarter of them may come at once."""
    visitors_per_address: int = Field(default=10, ge=1, le=10_000)
    """How many different browsers one address may have at a time."""
