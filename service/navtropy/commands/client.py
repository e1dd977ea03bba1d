"""Asking a running service, for the commands that do."""

import re
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from navtropy.errors import NavtropyError

UrlOption = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        envvar="NAVTROPY_URL",
        help="The running service; by default server.listen. NAVTROPY_SERVER__TOKEN has its token.",
    ),
]

_TIMEOUT_SECONDS = 120
_TRIES = 30
_NOT_READY = re.compile("try again|being restored")
"""A service that says so has done nothing, so even a write may be sent again."""


class Client:
    def __init__(self, url: str | None, config: Path | None) -> None:
        from navtropy.config.settings import load_settings

        server = load_settings(config).server
        self._token = server.token.get_secret_value() if server.token else None
        if url is None:
            host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(server.host, server.host)
            url = f"http://{f'[{host}]' if ':' in host else host}:{server.port}"
            # The token in the state folder is for this service alone, and goes to no other URL.
            if not self._token and (path := server.state / "token").is_file():
                self._token = path.read_text("utf-8-sig").strip()
        self._url = (url if "://" in url else f"http://{url}").rstrip("/")

    def get(self, path: str, **params: object) -> Any:
        return self._ask("GET", path, params=_given(params))

    def post(self, path: str, **body: object) -> Any:
        return self._ask("POST", path, json=_given(body))

    def delete(self, path: str) -> None:
        self._ask("DELETE", path)

    def _ask(self, method: str, path: str, **content: Any) -> Any:
        import httpx

        from navtropy.config.server import is_loopback
        from navtropy.http_client import explain, http_client

        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        try:
            url = httpx.URL(f"{self._url}/api/v1/{path}")
            with http_client(_TIMEOUT_SECONDS, direct=is_loopback(url.host)) as client:
                for _ in range(_TRIES):
                    answer = client.request(method, url, headers=headers, **content)
                    if not (answer.status_code == 503 and _NOT_READY.search(answer.text)):
                        break
                    time.sleep(1)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise NavtropyError("--url should be such as http://127.0.0.1:8477") from None
        except httpx.HTTPError as error:
            where = url.netloc.decode()
            raise NavtropyError(f"cannot reach navtropy at {where}: {explain(error)}") from None
        if answer.status_code == 204:
            return None
        if answer.status_code == 401:
            raise NavtropyError("the service wants its token: set NAVTROPY_SERVER__TOKEN")
        try:
            found = answer.json()
            if answer.is_success:
                return found
            detail = found["detail"]
            if isinstance(detail, list):
                detail = f"{detail[0]['loc'][-1]}: {detail[0]['msg'].removeprefix('Value error, ')}"
        except (ValueError, LookupError, TypeError):
            detail = (
                f"{url.netloc.decode()} answered {answer.status_code}, and not as navtropy does"
            )
        raise NavtropyError(detail)


def _given(values: dict[str, object]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
