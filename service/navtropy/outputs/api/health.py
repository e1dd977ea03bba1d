"""The routes that need no token: health and metrics."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import PlainTextResponse

from navtropy.outputs.api.context import Running
from navtropy.outputs.metrics.scrape import Scrape

router = APIRouter(tags=["health"], default_response_class=PlainTextResponse)


@router.get("/-/healthy")
async def healthy(request: Request) -> str:
    """Fails if ingestion is stuck."""
    service = request.app.state.results
    if service is not None and not service.healthy():
        raise HTTPException(503, "ingestion has made no progress for two minutes")
    return "healthy\n"


@router.get("/-/ready")
async def ready(service: Running) -> str:
    """Fails until the saved state is restored, and while a worker cannot do its work."""
    if obstacles := service.obstacles():
        raise HTTPException(503, "; ".join(obstacles))
    return "ready\n"


@router.get("/metrics")
def metrics(service: Running, request: Request) -> PlainTextResponse:
    scrape = Scrape(service, request.app.state.refused_reports)
    return PlainTextResponse(scrape.text(), media_type="text/plain; version=0.0.4")
