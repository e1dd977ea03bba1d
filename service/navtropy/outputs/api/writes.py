"""What the routes that change something share."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, ValidationError

from navtropy.outputs.api.context import Current
from navtropy.runtime.service import Service

_MAX_BODY_BYTES = 1 << 16


class Body(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        str_strip_whitespace=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )


AnyBody = TypeVar("AnyBody", bound=Body)


async def _writable(request: Request, results: Current) -> Service:
    """A browser sends its saved password along with a form on any site, so the token is no guard.

    `Access` has refused other hosts. This also refuses another port of a name in `allowed_hosts`.
    """
    headers = request.headers
    foreign = headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none")
    if foreign or _is_another_port(headers.get("origin", ""), headers.get("host", "")):
        raise HTTPException(403, "a page of another site may not change anything here")
    if not isinstance(results, Service):
        raise HTTPException(405, "the results of files cannot be changed")
    return results


Writable = Annotated[Service, Depends(_writable)]


def _is_another_port(origin: str, host: str) -> bool:
    """Browsers send no Sec-Fetch-Site over plain HTTP. A proxy may change Host or its port."""
    try:
        theirs, ours = urlsplit(origin), urlsplit(f"//{host}")
        port = theirs.port or (443 if theirs.scheme == "https" else 80)
        return theirs.hostname == ours.hostname and ours.port not in (None, port)
    except ValueError:
        return True


def json_body(model: type[AnyBody]) -> Callable[[Request], Awaitable[AnyBody]]:
    """FastAPI's own would read a body of any size, and refuse what a plain `curl -d` sends."""

    async def read(request: Request) -> AnyBody:
        data = b""
        async for chunk in request.stream():
            if len(data := data + chunk) > _MAX_BODY_BYTES:
                raise HTTPException(413, "the body is over 64 KiB")
        try:
            return model.model_validate_json(data)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_context=False, include_input=False)
            raise RequestValidationError(
                [f | {"loc": ("body", *f["loc"])} for f in faults]
            ) from None

    return read


def documented(model: type[Body]) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes a `json_body`."""
    content = {"application/json": {"schema": model.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
