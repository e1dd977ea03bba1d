"""Clicks by HTTP."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from navtropy.clicks.drops import explained
from navtropy.outputs.api.context import Running
from navtropy.runtime.service import Receipt, Service
from navtropy.sources.idempotency import KeyReusedError
from navtropy.sources.spool import SpoolFull

router = APIRouter(tags=["events"])

_MOST_AT_ONCE = 256
_MOST_BYTES_AT_ONCE = 256 << 20
_BODY_SECONDS = 60
_LATER = {"Retry-After": "1"}


class Uploads:
    """What the requests under way hold. Only the event loop touches it."""

    def __init__(self, most_bytes_each: int) -> None:
        self.most_bytes_each = most_bytes_each
        self.requests = self.bytes = 0
        # Parsing in more threads only starves ingestion and scrapes.
        self.workers = asyncio.Semaphore(4)


@router.post("/events")
async def post_events(
    request: Request,
    service: Running,
    idempotency_key: Annotated[str | None, Header(max_length=256)] = None,
) -> Receipt:
    """JSON lines, a JSON array, or lines of any other format. A 200 means that they are on disk.

    Send a request again, with the same `Idempotency-Key`, until it is answered.
    """
    if not service.takes_events:
        raise HTTPException(404, "start navtropy with --source http to post events")
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "send the body without compression")
    uploads: Uploads = request.app.state.uploads
    body = bytearray()
    uploads.requests += 1
    try:
        await _receive(request, body, uploads)
        async with uploads.workers:
            receipt = await run_in_threadpool(_submit, service, bytes(body), idempotency_key)
    finally:
        uploads.requests -= 1
        uploads.bytes -= len(body)
    if receipt.refused:
        causes = "; ".join(f"{n} {explained(reason)}" for reason, n in receipt.dropped.items())
        raise HTTPException(400, f"no usable event: {causes or 'the body is empty'}")
    return receipt


async def _receive(request: Request, body: bytearray, uploads: Uploads) -> None:
    declared = int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for piece in request.stream():
                if max(declared, len(body) + len(piece)) > uploads.most_bytes_each:
                    raise HTTPException(413, f"send at most {uploads.most_bytes_each} bytes a body")
                if uploads.requests > _MOST_AT_ONCE or uploads.bytes > _MOST_BYTES_AT_ONCE:
                    raise HTTPException(429, "too many requests at once", _LATER)
                body += piece
                uploads.bytes += len(piece)
    except TimeoutError:
        raise HTTPException(408, f"the body took over {_BODY_SECONDS} s to arrive") from None
    except ClientDisconnect:
        raise HTTPException(400, "the connection closed before the body had arrived") from None


def _submit(service: Service, body: bytes, idempotency_key: str | None) -> Receipt:
    try:
        return service.submit(body, idempotency_key or None)
    except KeyReusedError:
        cause = "this Idempotency-Key was used for another body: give each batch its own"
        raise HTTPException(422, cause) from None
    except SpoolFull:
        raise HTTPException(429, "events are coming faster than they are counted", _LATER) from None
    except OSError as error:
        raise HTTPException(503, f"cannot store the events: {error.strerror}", _LATER) from None
