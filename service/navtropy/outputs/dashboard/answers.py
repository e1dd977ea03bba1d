"""The questions that the views of a saved report can ask, put to the API ahead of time."""

from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

import httpx
from fastapi import FastAPI

MAX_SITES = 20
MAX_ALERTS = 200
MAX_COMPARED_ALERTS = 8
PAGE_BUDGET = 200
"""How many pages, over all sites, have their paths in the report."""
POINTS = 2000
HOUR = timedelta(hours=1)


class _Recorder:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client
        self.entries: list[dict[str, Any]] = []

    async def fetch(self, site: str | None, path: str, **params: Any) -> Any:
        response = await self._client.get(_path(site and quote(site, ""), path), params=params)
        return response.raise_for_status().json()

    def keep(self, site: str | None, path: str, answer: Any, **params: Any) -> Any:
        self.entries.append({"path": _path(site, path), "params": params, "answer": answer})
        return answer

    async def ask(self, site: str | None, path: str, **params: Any) -> Any:
        return self.keep(site, path, await self.fetch(site, path, **params), **params)


def _path(site: str | None, path: str) -> str:
    return path if site is None else f"sites/{site}{path}"


async def collect(app: FastAPI) -> list[dict[str, Any]]:
    """Entries of `path`, `params` and `answer`, bounded in number whatever the input's size."""
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost/api/v1/"
    ) as client:
        api = _Recorder(client)
        await api.ask(None, "input")
        sites = api.keep(None, "sites", (await api.fetch(None, "sites"))[:MAX_SITES])
        names = [site["name"] for site in sites]
        alerts = [alert for alert in await api.fetch(None, "alerts") if alert["site"] in names]
        alerts = api.keep(None, "alerts", alerts[:MAX_ALERTS])
        for name in names:
            own = [alert for alert in alerts if alert["site"] == name]
            await _site(api, name, own, PAGE_BUDGET // len(names))
    return api.entries


async def _site(api: _Recorder, site: str, alerts: list[Any], budget: int) -> None:
    api.keep(site, "", await api.fetch(site, "") | {"alerts": []})
    for path in ("/clones", "/groups"):
        await api.ask(site, path)
    await api.ask(site, "/goals", limit=8)
    for by in ("rank", "entropy_share"):
        await api.ask(site, "/pages", by=by, limit=50)
    for typical in (False, True):
        await api.ask(site, "/trails", length=5, typical=typical)

    points = api.keep(site, "/series", await api.fetch(site, "/series", limit=POINTS))
    for start, end in _periods(alerts, points):
        edges = (start - max(HOUR, end - start), start, start, end)
        keys = ("before_start", "before_end", "after_start", "after_end")
        texts = (f"{edge:%Y-%m-%dT%H:%M:%SZ}" for edge in edges)
        await api.ask(site, "/compare", **dict(zip(keys, texts, strict=True)))

    await api.ask(site, "/pages")
    top = [row["page"] for row in await api.fetch(site, "/pages", limit=budget)]
    at_fault = [alert["evidence"][0]["from"] for alert in alerts if alert["evidence"]]
    for page in list(dict.fromkeys([*top[:1], *at_fault, *top]))[:budget]:
        if page != "(outside)":
            for path in ("/flow", "/page", "/related"):
                await api.ask(site, path, page=page)


def _periods(alerts: list[Any], points: list[Any]) -> list[tuple[datetime, datetime]]:
    """The periods to compare with the time before: the latest alerts, and the latter half."""
    if not points:
        return []
    first, last = (datetime.fromisoformat(points[at]["time"]) for at in (0, -1))
    spans = [
        (
            datetime.fromisoformat(alert["began"]),
            datetime.fromisoformat(alert["ended"] or str(last)),
        )
        for alert in alerts[:MAX_COMPARED_ALERTS]
    ]
    half = max((last - first) / 2, timedelta(minutes=1))
    return [(start, end) for start, end in [*spans, (last - half, last)] if start < end]
