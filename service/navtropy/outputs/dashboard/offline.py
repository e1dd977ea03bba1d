"""The dashboard as one file: the same modules, with the API's answers saved beside them."""

import asyncio
import base64
import re
import secrets
from pathlib import Path

import orjson

from navtropy.outputs.api.app import create_app
from navtropy.outputs.dashboard import assets
from navtropy.outputs.dashboard.answers import collect
from navtropy.runtime.results import Results


def write_report(results: Results, path: Path) -> None:
    answers = asyncio.run(collect(create_app(results)))
    nonce = secrets.token_urlsafe()
    policy = f"{assets.LOCKED_DOWN}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'"
    imports = {name: _module_address(name) for name in assets.modules()}
    styles = "".join(assets.files()[name] for name in assets.STYLES)
    page = assets.page(
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        f'<style nonce="{nonce}">{styles}</style>',
        f'<script type="application/json" id="answers">{_embedded(answers)}</script>',
        f'<script type="importmap" nonce="{nonce}">{_embedded({"imports": imports})}</script>',
        f'<script type="module" nonce="{nonce}">import "{assets.ENTRY}";</script>',
    )
    path.write_text(page, "utf-8")


def _module_address(name: str) -> str:
    """A data URL has no folder, so its imports go by bare names through the import map."""
    source = re.sub(r'from "\./', 'from "', assets.files()[name])
    return f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"


def _embedded(value: object) -> str:
    """JSON in which no name can close the script element."""
    return orjson.dumps(value).decode().replace("<", r"\u003c")
