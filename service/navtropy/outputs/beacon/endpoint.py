"""The two public paths. They need no token, so nothing else can be reached through them."""

import asyncio
import contextlib
import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files
from ipaddress import ip_network

import orjson
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.outputs.beacon.limits import ClientLimits
from navtropy.outputs.beacon.reports import (
    CAMPAIGN_TAGS,
    Report,
    as_clicks,
    client_address,
    reading_settings,
    subscriber,
)
from navtropy.runtime.service import Service
from navtropy.sources.spool import SpoolFull
from navtropy.times import wall_clock

log = logging.getLogger(__name__)

SCRIPT_PATH, REPORT_PATH = "/navtropy.js", "/navtropy-beacon"
MAX_BODY = 4608

_BODY_SECONDS = 5
_GATHER_SECONDS = 0.02
_MOST_WAITING = 10_000
_LONGEST_AGENT = 512
_HEADERS = {"Cross-Origin-Resource-Policy": "cross-origin", "X-Content-Type-Options": "nosniff"}
_REFUSALS = {
    "origin": (403, "the page's origin is not in beacon.origins"),
    "too_large": (413, f"a report is at most {MAX_BODY} bytes"),
    "malformed": (400, "the body is not a report of navtropy.js"),
    "too_many_views": (429, "this address is over beacon.views_per_hour"),
    "too_many_visitors": (429, "this address is over beacon.visitors_per_address"),
    "unavailable": (503, "reports cannot be stored at the moment"),
}


class _Refused(Exception):  # noqa: N818
    """Its argument is a key of `_REFUSALS`."""


@dataclass
class _Batch:
    events: list[bytes] = field(default_factory=list)
    senders: list[bytes] = field(default_factory=list)
    stored: bool | None = None


class Beacon:
    """ASGI middleware. `service` gives None until the saved state is restored."""

    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        service: Callable[[], Service | None],
        refused: Counter[str],
    ) -> None:
        self._app, self._service, self._refused = app, service, refused
        self._reading = reading_settings(settings.input)
        self._origins = settings.beacon.origins
        self._proxies = list(map(ip_network, settings.input.trusted_proxies))
        self._limits = ClientLimits(settings.beacon)
        self._batch, self._storing = _Batch(), asyncio.Lock()
        self._latest = 0
        told = {"parameters": settings.input.query_parameters, "tags": CAMPAIGN_TAGS}
        script = files(__package__).joinpath("navtropy.js").read_bytes()
        self._script = script.replace(b"SETTINGS", orjson.dumps(told))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in (SCRIPT_PATH, REPORT_PATH):
            return await self._app(scope, receive, send)
        response = await self._answer(Request(scope, receive))
        response.headers.update(_HEADERS)
        return await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        allowed = ("GET", "HEAD") if request.scope["path"] == SCRIPT_PATH else ("POST",)
        if request.method not in allowed:
            return Response(status_code=405, headers={"Allow": ", ".join(allowed)})
        if request.scope["path"] == SCRIPT_PATH:
            headers = {"Cache-Control": "public, max-age=3600", "Access-Control-Allow-Origin": "*"}
            return Response(self._script, media_type="text/javascript", headers=headers)

        origin = request.headers.get("origin", "")
        try:
            if origin not in self._origins:
                raise _Refused("origin")
            await self._take(request, origin)
            response = Response(status_code=204)
        except _Refused as refusal:
            (reason,) = refusal.args
            status, cause = _REFUSALS[reason]
            if not self._refused[reason]:
                log.warning("a browser's report was refused, and others may follow: %s", cause)
            self._refused[reason] += 1
            response = PlainTextResponse(cause, status)
        if origin in self._origins:
            response.headers["Access-Control-Allow-Origin"] = origin
        return response

    async def _take(self, request: Request, origin: str) -> None:
        report = await _read(request)
        forwarded = ",".join(request.headers.getlist("x-forwarded-for"))
        peer = request.client.host if request.client else ""
        client = client_address(peer, forwarded, self._proxies)
        agent = request.headers.get("user-agent", "")[:_LONGEST_AGENT]
        address, names = subscriber(client), report.names(origin)
        if reason := self._limits.refusal(address, agent, names, time.monotonic()):
            raise _Refused(reason)
        self._latest = max(wall_clock(), self._latest + 1)
        event = report.as_event(origin, client, agent, self._latest)
        await self._put_on_disk(event, self._limits.sender(origin, address, agent))

    async def _put_on_disk(self, event: bytes, sender: bytes) -> None:
        """The reports that come at about the same time share one write."""
        batch, service = self._batch, self._service()
        if not service or len(batch.events) >= _MOST_WAITING:
            raise _Refused("unavailable")
        batch.events.append(event)
        batch.senders.append(sender)
        async with self._storing:
            if batch.stored is None:
                await asyncio.sleep(_GATHER_SECONDS)
                self._batch, batch.stored = _Batch(), False
                with contextlib.suppress(OSError, SpoolFull, NavtropyError):
                    self._refused.update(await run_in_threadpool(self._store, service, batch))
                    batch.stored = True
        if not batch.stored:
            raise _Refused("unavailable")

    def _store(self, service: Service, batch: _Batch) -> Counter[str]:
        """The drops are only returned. Anyone can cause those, so they must not raise an alert."""
        clicks = as_clicks(batch.events, batch.senders, self._reading, service.key)
        dropped, clicks.dropped = clicks.dropped, Counter()
        if len(clicks.times):
            service.submit_reports(clicks)
        return dropped


async def _read(request: Request) -> Report:
    body = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for piece in request.stream():
                if len(body := body + piece) > MAX_BODY:
                    raise _Refused("too_large")
        return Report.model_validate_json(body)
    except (TimeoutError, ClientDisconnect, ValidationError):
        raise _Refused("malformed") from None
