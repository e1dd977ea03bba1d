"""A clone in plain words."""

from navtropy.clicks.batch import OUTSIDE


def describe(
    after: list[str], page: str, to: str, share: float, usual: float, usually_after: list[str]
) -> str:
    """
    >>> print(describe(["/search"], "/product", "/cart", 0.3, 0.1, []))
    Visitors who reach /product from /search go on to /cart 3.0 times as often as usual (30% against 10%).
    >>> print(describe(["/"], "/", "/", 0.4, 0.2, []))
    Visitors who have just reloaded the home page reload it 2.0 times as often as usual (40% against 20%).
    """  # noqa: E501
    baseline = f"others who come from {_trail(usually_after)}" if usually_after else "usual"
    return (
        f"Visitors who {_arrival(after, page)} {_outcome(after[-1], page, to)} "
        f"{share / usual:,.1f} times as often as {baseline} "
        f"({_percent(share)} against {_percent(usual)})."
    )


def _arrival(after: list[str], page: str) -> str:
    if after == [OUTSIDE]:
        return f"enter the site at {_name(page)}"
    if set(after) == {page}:
        return f"have just reloaded {_name(page)}" + f" {len(after)} times" * (len(after) > 1)
    if after[0] == OUTSIDE:
        return f"reach {_name(page)} after entering by {_trail(after[1:])}"
    return f"reach {_name(page)} from {_trail(after)}"


def _outcome(previous: str, page: str, to: str) -> str:
    if to == OUTSIDE:
        return "leave the site"
    if to == page:
        return "reload it"
    return f"go {'back' if to == previous else 'on'} to {_name(to)}"


def _trail(pages: list[str]) -> str:
    return " → ".join(map(_name, pages))


def _name(page: str) -> str:
    return "the home page" if page == "/" else page


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{share * 100:.1g}%"
