"""Live navigation entropy for web sites. For notebooks: `Chain`, and the `read_` functions."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from navtropy.analysis.notebook import Chain
    from navtropy.outputs.notebook import read_chain, read_links, read_sessions

__all__ = ["Chain", "read_chain", "read_links", "read_sessions"]


def __getattr__(name: str) -> object:
    # On demand, so that a command which needs no mathematics does not wait for scipy.
    if name == "Chain":
        from navtropy.analysis.notebook import Chain

        return Chain
    if name in __all__:
        from navtropy.outputs import notebook

        return getattr(notebook, name)
    raise AttributeError(f"module 'navtropy' has no attribute {name!r}")
