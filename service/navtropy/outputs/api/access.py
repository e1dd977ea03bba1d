"""Who may ask: the Host and Origin checks, the token, and headers that restrain browsers."""

import base64
import logging
import secrets
from functools import partial

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from navtropy.config.server import ServerSettings, is_loopback, split_address
from navtropy.errors import NavtropyError
from navtropy.state.disk import make_folder, sync_folder, write_file

log = logging.getLogger(__name__)

_OPEN_PATHS = frozenset({"/metrics", "/-/healthy", "/-/ready"})
_NO_TOKEN = {
    False: "give the token as a Bearer token or as the Basic password",
    True: "the token is missing or wrong. Reload the page, and give any user name with the token "
    "as the password. It is server.token, or else the file `token` in the state folder",
}
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def access_token(settings: ServerSettings) -> str | None:
    """The token that requests must bring, if any. Call it with the state folder locked."""
    if settings.token:
        return settings.token.get_secret_value()
    if is_loopback(settings.host):
        return None
    path = settings.state / "token"
    if not path.exists():
        make_folder(path.parent)
        write_file(path, [f"{secrets.token_urlsafe(32)}\n".encode()])
        sync_folder(path.parent)
    if not (token := path.read_text("utf-8-sig", errors="replace").strip()):
        raise NavtropyError(f"{path} is empty: delete it to have a new token made")
    log.info("%s is not loopback, so requests need the token in %s", settings.host, path)
    return token


class Access:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, token: str | None) -> None:
        self._app = app
        self._token = token
        self._loopback = is_loopback(settings.host)
        self._names = settings.allowed_hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send_secured)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, is_open = Headers(scope=scope), scope["path"] in _OPEN_PATHS
        refuse = partial(_refuse, headers)
        host, origin = headers.get("host"), headers.get("origin")
        if not self._is_our_host(host, is_open):
            return refuse(403, "foreign Host header: if it is yours, add it to allowed_hosts")
        if origin is not None and not self._is_our_origin(origin, host):
            return refuse(403, "foreign Origin header: if it is yours, add it to allowed_hosts")
        # A visitor of a public nginx may send any Host, so only a token can guard there.
        client = headers.get("x-navtropy-client")
        if client and not self._token and not is_loopback(client):
            return refuse(403, "set server.token to reach navtropy through nginx")
        if self._token and not is_open:
            offered = _credential(headers.get("authorization", ""))
            if not secrets.compare_digest(offered, self._token.encode()):
                refusal = refuse(401, _NO_TOKEN[_shows_a_page(headers)])
                refusal.headers["WWW-Authenticate"] = 'Basic realm="navtropy"'
                return refusal
        return None

    def _is_our_host(self, host: str | None, is_open: bool) -> bool:
        """A page on the web reaches loopback by pointing its own name there, which Host shows.

        Elsewhere the token guards, and probes and scrapers come by names that we cannot know.
        """
        if host is None or (not self._loopback and (is_open or not self._names)):
            return True
        name = _host_name(host)
        return is_loopback(name) or name in self._names

    def _is_our_origin(self, origin: str, host: str | None) -> bool:
        address = origin.lower().partition("://")[2]
        return bool(address) and (
            address == (host or "").lower() or _host_name(address) in self._names
        )


def _host_name(address: str) -> str:
    try:
        return split_address(address)[0]
    except ValueError:
        return ""


def _credential(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _shows_a_page(headers: Headers) -> bool:
    return "text/html" in headers.get("accept", "")


def _refuse(headers: Headers, status: int, detail: str) -> Response:
    if _shows_a_page(headers):
        return PlainTextResponse(f"navtropy refused this request: {detail}.", status)
    return JSONResponse({"detail": detail}, status)
