"""What the routes depend on."""

from typing import Annotated, cast
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Query, Request

from navtropy.alerts.view import AlertView
from navtropy.analysis.site import SiteAnalysis
from navtropy.runtime.results import Results
from navtropy.runtime.service import Service


async def _results(request: Request) -> Results:
    if request.app.state.results is None:
        raise HTTPException(503, "the saved state is still being restored", {"Retry-After": "1"})
    return cast(Results, request.app.state.results)


Current = Annotated[Results, Depends(_results)]
Running = Annotated[Service, Depends(_results)]


_WHY_IN_QUERY = "With `-` in the path: the site's name, where a proxy would mangle it there."
_NamedSite = Annotated[str | None, Query(alias="site", description=_WHY_IN_QUERY)]


async def _site_name(site: str, results: Current, named: _NamedSite = None) -> str:
    if named is not None and site != "-":
        raise HTTPException(422, "with the parameter 'site', the site in the path must be -")
    site = unquote(site) if named is None else named
    if site not in results.status().totals.sites:
        raise HTTPException(404, "no click has been counted for this site")
    return site


SiteName = Annotated[str, Depends(_site_name)]


def _site(site: SiteName, results: Current) -> SiteAnalysis:
    return results.analysis(site)


async def _alerts(results: Current) -> AlertView:
    alert_view = results.status().alert_view
    assert alert_view
    return alert_view


Site = Annotated[SiteAnalysis, Depends(_site)]
Alerts = Annotated[AlertView, Depends(_alerts)]
