"""Running a service behind its HTTP server, until a signal stops both."""

import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from navtropy.config.server import ServerSettings
from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.outputs.api.access import Access, access_token
from navtropy.outputs.api.app import create_app
from navtropy.outputs.beacon.endpoint import Beacon
from navtropy.runtime.service import Service
from navtropy.sources.open import BEACON

log = logging.getLogger(__name__)


def serve(open_service: Callable[[], Service], all_settings: Settings) -> None:
    """Health is answered while `open_service` restores the state."""
    settings = all_settings.server
    app = create_app(None, settings.max_body_bytes)
    guarded: ASGIApp = Access(app, settings, access_token(settings))
    if BEACON in settings.sources:
        guarded = Beacon(
            guarded, all_settings, lambda: app.state.results, app.state.refused_reports
        )
    config = uvicorn.Config(
        guarded,
        log_config=None,
        log_level="warning",
        access_log=False,  # A path may hold a user's id.
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    stopping = threading.Event()

    def stop(*_: object) -> None:
        stopping.set()
        if app.state.results:
            app.state.results.stop()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        signal.signal(signal.SIGHUP, stop)
    # Ingestion gives up the interpreter lock at every kernel, and needs it back soon.
    sys.setswitchinterval(0.001)

    with _listen(settings) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        thread.start()
        try:
            service = app.state.results = open_service()
            log.info("ready at http://%s/", settings.listen)
            if stopping.is_set():
                service.stop()
            service.run()
        finally:
            server.should_exit = True
            thread.join()


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise NavtropyError(f"cannot listen on {settings.listen}: {error.strerror}") from None
    # Connections inherit it. Without it each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
