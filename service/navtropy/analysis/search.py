"""Finding pages from what a person types: a name, a part of one, or a URL copied from the site."""

from collections.abc import Iterator
from urllib.parse import parse_qs

from navtropy.analysis.site import SiteAnalysis
from navtropy.clicks.urls import PageRules, route_as_path
from navtropy.markov.chain.rank import highest


def find_pages(site: SiteAnalysis, text: str, limit: int) -> list[str]:
    """Exact matches first. Then the busiest pages that hold `text` in any case, and families."""
    counts, wanted = site.counts, text.strip().casefold()
    families = dict.fromkeys(counts.families.values())
    names = text, *_pages_of_url(PageRules(site.settings.input), text.strip())
    exact = [name for name in names if counts.states.get(name) or name in families]
    ranks = site.model.ranks * [wanted in page.casefold() for page in counts.pages]
    partial = [counts.pages[state] for state in highest(ranks, limit)]
    in_families = [family for family in families if wanted in family.casefold()]
    return list(dict.fromkeys([*exact, *partial, *in_families]))[:limit]


def _pages_of_url(rules: PageRules, text: str) -> Iterator[str]:
    """Browsers show addresses with no scheme, so the part before the first slash may be a host."""
    host, slash, rest = text.partition("/")
    for spelling in [text, slash + rest] if "." in host else [text] if text else []:
        url = spelling.encode(errors="replace")
        if b"#/" in url or b"#!/" in url:
            url = route_as_path(url)
        path, _, query = url.partition(b"#")[0].partition(b"?")
        given = parse_qs(query.decode())
        values = [given.get(name, [""])[0].encode() for name in rules.parameters]
        if isinstance(page := rules.page(path, False, values), str):
            yield page
