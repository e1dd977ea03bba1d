"""What can happen to the shop, and the alert that would be right for it."""

from dataclasses import dataclass
from typing import Literal

USUAL_RELEASE, NEW_RELEASE = "2.4.1", "2.5.0"


@dataclass(frozen=True)
class Event:
    """Pages have the names that navtropy gives them."""

    severity: Literal["critical", "warning", "info"] | None
    """For `info`, no alert is right too. For None, only that is."""
    page: str | None = None
    """The page or family that holds the link."""
    target: str | None = None
    segment: str | None = None
    status: int | None = None
    path: str | None = None
    """The request that is answered with `status`."""


_CHECKOUT = ("/cart", "/checkout")
_PAYMENT = ("/checkout/payment", "/orders/{id}/thanks")

EVENTS = {
    "page-500": Event("critical", *_CHECKOUT, status=500, path="/checkout"),
    "post-500": Event("critical", *_PAYMENT, status=500, path="/checkout/payment"),
    "link-404": Event("critical", "/", "/deals", status=404, path="/daels"),
    "thin-link-404": Event(
        "critical", "/help/warranty", "/help/contact", status=404, path="/help/contact-us"
    ),
    "redirect-loop": Event("critical", "/", "/account", status=302, path="/account"),
    "dead-button": Event("critical", *_CHECKOUT),
    "dead-button-iphone": Event("critical", *_CHECKOUT, segment="iPhone"),
    "dead-button-release": Event("critical", *_CHECKOUT, segment=f"release {NEW_RELEASE}"),
    "dead-template": Event("critical", "/products/*", "/cart"),
    "swap": Event("warning", "/"),
    "wandering": Event("warning"),
    "rename": Event("info"),
    "newsletter": Event("info"),
    "advert": Event("info"),
    "viral": Event("info"),
    "stories": Event("info"),
    "scraper": Event("info"),
    "walker": Event("info"),
    "scanner": Event("info"),
    "new-script": Event(None),
    "release": Event(None),
}
KINDS = tuple(EVENTS)
FAULTS = tuple(kind for kind, event in EVENTS.items() if event.severity == "critical")
"""The events that lose visitors."""
