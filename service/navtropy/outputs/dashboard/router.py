"""The live dashboard. Every address in it is relative, so it works under a proxy's prefix."""

import xxhash
from fastapi import APIRouter, HTTPException, Request, Response

from navtropy.outputs.dashboard import assets

_HEADERS = {
    "Content-Security-Policy": f"{assets.LOCKED_DOWN}; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def index(request: Request) -> Response:
    page = assets.page(
        *(f'<link rel="stylesheet" href="static/{name}">' for name in assets.STYLES),
        *(f'<link rel="modulepreload" href="static/{name}">' for name in assets.modules()),
        f'<script type="module" src="static/{assets.ENTRY}"></script>',
    )
    return _respond(request, page, "text/html")


@router.get("/static/{name}")
async def static(request: Request, name: str) -> Response:
    if name in assets.STYLES:
        return _respond(request, assets.files()[name], "text/css")
    if name in assets.modules():
        return _respond(request, assets.files()[name], "text/javascript")
    raise HTTPException(404)


def _respond(request: Request, text: str, media_type: str) -> Response:
    headers = _HEADERS | {"ETag": f'"{xxhash.xxh3_64_hexdigest(text.encode())}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(text, headers=headers, media_type=media_type)
