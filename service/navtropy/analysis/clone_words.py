"""A clone in plain words."""

from navtropy.clicks.batch import OUTSIDE


def describe(
    after: list[str], page: str, to: str, share: float, usual: float, usually_after: list[str]
) -> str:
    """
    >>> describe(["/search"], "/product", "/cart", 0.3, 0.1, [])
    'From /search, /product leads to /cart 3.0 times as often as usual (30% against 10%).'
    """
    outcome = "ends the session" if to == OUTSIDE else f"leads to {to}"
    baseline = f"from {' → '.join(usually_after)} in general" if usually_after else "usual"
    return (
        f"{_origin(after)}, {page} {outcome} {share / usual:,.1f} times as often as {baseline} "
        f"({_percent(share)} against {_percent(usual)})."
    )


def _origin(after: list[str]) -> str:
    if after[0] != OUTSIDE:
        return f"From {' → '.join(after)}"
    return f"After entering by {' → '.join(after[1:])}" if after[1:] else "As the entry page"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{share * 100:.1g}%"
