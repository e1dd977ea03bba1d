"""The HTTP application, over a running service or over the results of files."""

import re
from collections import Counter
from importlib.metadata import version
from urllib.parse import unquote

from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from navtropy.errors import NavtropyError
from navtropy.outputs.api import (
    alerts,
    events,
    flow,
    gate,
    goals,
    groups,
    health,
    markers,
    model,
    periods,
    responding,
    sites,
    users,
)
from navtropy.outputs.api.parameters import refuse_unused
from navtropy.outputs.dashboard import router as dashboard
from navtropy.runtime.results import Results


def create_app(results: Results | None, max_body_bytes: int = 0) -> FastAPI:
    """A service that is still starting sets `app.state.results` later."""
    # FastAPI's documentation pages would load their scripts from a CDN.
    app = FastAPI(title="navtropy", version=version("navtropy"), docs_url=None, redoc_url=None)
    app.router.redirect_slashes = False  # A redirect would lose the prefix that a proxy adds.
    app.state.results = results
    app.state.refused_reports = Counter[str]()
    app.state.uploads = events.Uploads(max_body_bytes)
    app.include_router(health.router)
    on_call = alerts, responding, markers, gate
    for subject in (sites, *on_call, model, goals, groups, flow, periods, users, events):
        app.include_router(subject.router, prefix="/api/v1", dependencies=[Depends(refuse_unused)])
    app.include_router(dashboard.router)
    app.add_exception_handler(NavtropyError, _unavailable)
    app.add_middleware(_EscapedSlashes)
    return app


def _unavailable(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 503)


class _EscapedSlashes:
    """Leaves %2F and %25 for the routes to decode, so that a site's name may hold a slash."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if b"%" in (raw := scope.get("raw_path", b"")):
            scope["path"] = unquote(re.sub(rb"(?i)%(2f|25)", rb"%25\1", raw))
        await self._app(scope, receive, send)
