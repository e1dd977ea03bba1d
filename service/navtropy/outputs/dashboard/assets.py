"""The files of the dashboard, and the page that loads them."""

from functools import cache
from importlib import resources

ENTRY = "main.js"
STYLES = ("theme.css", "layout.css", "parts.css", "drawings.css")
LOCKED_DOWN = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'"
"""The part of the content security policy that the live page and a saved report share."""


@cache
def files() -> dict[str, str]:
    folder = resources.files(__package__) / "static"
    return {file.name: file.read_text("utf-8") for file in folder.iterdir()}


def modules() -> list[str]:
    return sorted(name for name in files() if name.endswith(".js"))


def page(*head: str) -> str:
    return files()["index.html"].replace("<!-- assets -->", "\n".join(head))
