"""`navtropy alerts`."""

from navtropy.commands.client import Client, UrlOption
from navtropy.commands.options import ConfigOption, SiteOption
from navtropy.terminal import printable


def alerts(site: SiteOption = None, url: UrlOption = None, config: ConfigOption = None) -> None:
    """List a running service's open alerts and mutes, with their ids."""
    client = Client(url, config)
    lines = []
    for alert in client.get("alerts", active=True, site=site):
        state = alert["severity"] + (", muted" if alert["muted_until"] else "")
        lost = f" ({alert['visitors_lost']:,} visitors lost)" if alert["visitors_lost"] else ""
        place = alert["site"] or "navtropy"
        lines.append(f"{alert['id']}  {state} on {place}: {alert['summary']}{lost}")
    lines = lines or ["No alert is open."]
    for mute in client.get("mutes", site=site):
        place = f"{mute['page']} on {mute['site'] or 'all sites'}"
        reason = f": {mute['reason']}" if mute["reason"] else ""
        lines.append(f"{mute['id']}  mute of {place} until {mute['until'][:19]}Z{reason}")
    print(*map(printable, lines), sep="\n")
