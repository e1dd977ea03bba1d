"""The marks that web frameworks leave in the URLs that their scripts ask for."""

import re

from navtropy.arrays import Mask
from navtropy.clicks.marks import API, ASIDE, DATA, FROM_SCRIPT
from navtropy.native.texts import Texts

# Each gives the path of the page whose data it is.
_PAGE_DATA = re.compile(
    rb"(.*)/__data\.json|(.*\.html)__data\.json"  # SvelteKit
    rb"|(.*)/_payload\.json"  # Nuxt
    rb"|/_next/data/[^/]+(.*?)(?:/index)?\.json"  # Next.js
    rb"|/page-data(?:/index|(.*/)(?<!/sq/)|(.*))/?page-data\.json"  # Gatsby
)
_DATA_PARAMETERS = ("_rsc", "_data")  # Next.js and Remix
_API = re.compile(rb"(?i)/(?:api|ajax|xhr|rest|graphql|trpc|rpc|_api)(?:/|$)")
_ASIDE = re.compile(
    rb"(?i)(?:icon|manifest)[^/]*$|/\.well-known/"
    rb"|\.(?:ico|txt|xml|csv|pdf|docx?|xlsx?|pptx?|zip|gz|tgz|tar|exe|dmg|jar|mp3|mp4)$"
)


def marked_path(path: bytes) -> tuple[bytes, int]:
    """The path of the page that a request is about, and the request's marks."""
    if path.endswith(b".json") and (found := _PAGE_DATA.fullmatch(path)):
        return next(filter(None, found.groups()), b"/"), DATA
    marks = API * bool(_API.search(path)) | FROM_SCRIPT * path.endswith((b".js", b".mjs", b".css"))
    may_be_aside = b"." in path or b"icon" in path or b"manifest" in path
    return path, marks | ASIDE * bool(may_be_aside and _ASIDE.search(path))


def ask_for_data(queries: Texts) -> Mask:
    asks = queries.parameter(_DATA_PARAMETERS[0], b"&").present
    for name in _DATA_PARAMETERS[1:]:
        asks |= queries.parameter(name, b"&").present
    return asks
