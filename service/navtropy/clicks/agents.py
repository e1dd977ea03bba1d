"""Which user agents are bots."""

import re
from collections import defaultdict
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, unquote_plus

import orjson

_JUDGED = 512
"""Only so much of an agent is searched, so that a long one costs no more."""

# Cubot makes phones. The probes and monitors are missing from the list.
_SELF_DECLARED = re.compile(
    r"(?<!cu)bot(?![a-z])|robot|crawl|spider|health-?check|kube-probe|^prometheus/|^jetmon/"
    r"|^wordpress/|^java/|^googlehc/|^envoy/hc|internal dummy connection|blackbox.exporter"
    r"|uptime|^gatus|zabbix|site24x7|synthetic|^check_http|monitoring|^monit/|nagios|icinga|^prtg"
    r"|checkly|^consul |^munin|^netdata|^telegraf|scanner|^nuclei|sqlmap|^masscan"
    r"|feed.?(?:reader|fetch|parser)|\brss|newsboat|netnewswire|miniflux|newsblur|inoreader"
    r"|\+https?://"
)


@cache
def _listed() -> re.Pattern[str]:
    """The crawler list, grouped by first letter: `re` would try all 1,500 at every position."""
    # Importing the package would decode its list in the locale's encoding, and fail under ASCII.
    folder = distribution("crawler-user-agents").locate_file("crawleruseragents")
    listing = Path(str(folder), "crawler-user-agents.json").read_bytes()
    groups = defaultdict(list)
    for entry in orjson.loads(listing):
        pattern = entry["pattern"]
        split = 1 if pattern[:2].isalnum() and "|" not in pattern else 0
        groups[pattern[:split]].append(pattern[split:])
    return re.compile("|".join(f"{head}(?:{'|'.join(tails)})" for head, tails in groups.items()))


def spelled_out(agent: bytes) -> str:
    """IIS writes a space as `+`, and CloudFront as `%20` or `%2520`."""
    text = agent[:_JUDGED].decode(errors="replace")
    return text if " " in text else unquote(unquote_plus(text))


def is_bot(agent: str) -> bool:
    return bool(agent and (_SELF_DECLARED.search(agent.lower()) or _listed().search(agent)))
