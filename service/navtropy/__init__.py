"""Live navigation entropy for web sites. For notebooks: `from navtropy import Chain`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from navtropy.analysis.notebook import Chain

__all__ = ["Chain"]


def __getattr__(name: str) -> object:
    # On demand, so that a command which needs no mathematics does not wait for scipy.
    if name == "Chain":
        from navtropy.analysis.notebook import Chain

        return Chain
    raise AttributeError(f"module 'navtropy' has no attribute {name!r}")
