"""The questions that the views of a saved report can ask, put to the API ahead of time."""

from datetime import datetime, timedelta
from typing import Any

import httpx
from fastapi import FastAPI

from navtropy.clicks.batch import OUTSIDE

MAX_SITES = 20
MAX_ALERTS = 200
PAGE_BUDGET = 200
"""How many pages, over all sites, have their paths in the report, besides those of alerts."""
LISTED_BRANCHES = 30
POINTS, ALERT_POINTS = 2000, 100
HOUR = timedelta(hours=1)

Span = tuple[datetime, datetime]


class _Recorder:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client
        self.entries: list[dict[str, Any]] = []

    async def fetch(self, path: str, **params: Any) -> Any:
        """None if the API has no answer, as for a page that has since been folded away."""
        response = await self._client.get(path, params=params)
        return None if response.status_code == 404 else response.raise_for_status().json()

    def keep(self, path: str, answer: Any, alert: str | None = None, **params: Any) -> Any:
        if answer is not None:
            self.entries.append({"path": path, "params": params, "alert": alert, "answer": answer})
        return answer

    async def ask(self, path: str, alert: str | None = None, **params: Any) -> Any:
        """`alert` is the id of the one whose page asks this."""
        return self.keep(path, await self.fetch(path, **params), alert, **params)


async def collect(app: FastAPI) -> list[dict[str, Any]]:
    """Entries of `path`, `params` and `answer`, bounded in number whatever the input's size."""
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost/api/v1/"
    ) as client:
        api = _Recorder(client)
        now = datetime.fromisoformat((await api.ask("input"))["clock"])
        for path in ("markers", "mutes"):
            await api.ask(path)
        sites = api.keep("sites", (await api.fetch("sites"))[:MAX_SITES])
        names = [site["name"] for site in sites]
        alerts = [alert for alert in await api.fetch("alerts") if alert["site"] in names]
        kept = sorted(alerts, key=lambda alert: alert["severity"] == "info")[:MAX_ALERTS]
        alerts = api.keep("alerts", sorted(kept, key=lambda alert: alert["started"], reverse=True))
        for alert in alerts:
            await _alert(api, alert, now)
        for name in names:
            own = [alert for alert in alerts if alert["site"] == name]
            await _site(api, name, now)
            await _pages(api, name, own, PAGE_BUDGET // len(names))
    return api.entries


async def _site(api: _Recorder, site: str, now: datetime) -> None:
    api.keep("sites/-", await api.fetch("sites/-", site=site) | {"alerts": []}, site=site)
    for path in ("pages", "coverage", "openings", "clones", "groups"):
        await api.ask(f"sites/-/{path}", site=site)
    for limit in (8, 50):
        await api.ask("sites/-/goals", site=site, limit=limit)
    for by in ("rank", "entropy_share"):
        await api.ask("sites/-/pages", site=site, by=by, limit=50)
    for typical in (False, True):
        await api.ask("sites/-/trails", site=site, length=5, typical=typical)

    points = await api.fetch("sites/-/series", site=site, limit=POINTS)
    if api.keep("sites/-/series", points, site=site):
        half = max((now - datetime.fromisoformat(points[0]["time"])) / 2, timedelta(minutes=1))
        middle = (now - half).replace(second=0, microsecond=0)
        await _compare(api, site, (middle, now))


async def _pages(api: _Recorder, site: str, alerts: list[Any], budget: int) -> None:
    families = [row["family"] for row in await api.ask("sites/-/families", site=site, limit=10)]
    top = [row["page"] for row in await api.fetch("sites/-/pages", site=site, limit=budget)]
    at_fault = [alert["page"] for alert in alerts if alert["page"] not in (None, OUTSIDE)]
    for page in dict.fromkeys([*top, *families, *at_fault]):
        await _paths(api, site=site, page=page)
        if families:
            await _paths(api, site=site, page=page, level="family")
        for path in ("page", "related"):
            await api.ask(f"sites/-/{path}", site=site, page=page)


async def _paths(api: _Recorder, alert: str | None = None, **params: Any) -> None:
    flow = await api.ask("sites/-/flow", alert, **params)
    first_steps = [*flow["before"][:1], *flow["after"][:1]] if flow else []
    if any(branch["kind"] == "other" for step in first_steps for branch in step):
        await api.ask("sites/-/flow", **params, width=LISTED_BRANCHES, steps=1)


async def _alert(api: _Recorder, alert: Any, now: datetime) -> None:
    site, id = alert["site"], alert["id"]
    start = datetime.fromisoformat(alert["began"])
    finish = alert["ended"] and (alert["counted_until"] or alert["ended"])
    end = max(datetime.fromisoformat(finish) if finish else now, start + timedelta(minutes=1))
    margin = max(3 * HOUR, end - start)
    around = _bounds((start - margin, max(min(end + margin, now), end)))
    share = None
    if alert["kind"] == "transition" and alert["evidence"]:
        link = {end: alert["evidence"][0][end] for end in ("from", "to")}
        link |= around | {"site": site, "usual_until": _text(start)}
        if alert["segment"]:
            share = await api.fetch("sites/-/link", **link, segment=alert["segment"])
        # The steps of a segment are kept for less time than the counts of everyone.
        if not share or share["usual"] is None:
            share = await api.fetch("sites/-/link", **link)
        api.keep("sites/-/link", share, id, **link)
    if share is None:
        await api.ask("sites/-/series", id, site=site, **around, limit=ALERT_POINTS)
    if alert["kind"] != "silence":
        await _compare(api, site, (start, end), id)
    if alert["page"] not in (None, OUTSIDE):
        await _paths(api, id, site=site, page=alert["page"], **_bounds((start, end)))


async def _compare(api: _Recorder, site: str, after: Span, alert: str | None = None) -> None:
    start, end = after
    before = start - max(HOUR, end - start), start
    periods = _bounds(before, "before_") | _bounds(after, "after_")
    await api.ask("sites/-/compare", alert, site=site, **periods)


def _bounds(span: Span, prefix: str = "") -> dict[str, str]:
    return {f"{prefix}start": _text(span[0]), f"{prefix}end": _text(span[1])}


def _text(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
