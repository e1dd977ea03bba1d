"""Text on its way to a terminal or a log."""


def printable(text: str) -> str:
    """It may quote what visitors sent, which must not forge a line or drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
