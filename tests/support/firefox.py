"""Debian's Firefox, which Playwright cannot drive, by way of its own Marionette protocol."""

import contextlib
import json
import socket

from tests.support.needs import program
from tests.support.processes import free_port, running, wait_for

_KEEP_TO_ITSELF = {
    **dict.fromkeys(
        """
        app.update.auto app.normandy.enabled browser.region.update.enabled browser.search.update
        browser.safebrowsing.malware.enabled browser.safebrowsing.phishing.enabled
        browser.safebrowsing.downloads.enabled browser.newtabpage.enabled
        datareporting.healthreport.uploadEnabled datareporting.policy.dataSubmissionEnabled
        dom.push.connection.enabled extensions.update.enabled extensions.getAddons.cache.enabled
        extensions.systemAddon.update.enabled media.gmp-manager.updateEnabled
        network.captive-portal-service.enabled network.connectivity-service.enabled
        toolkit.telemetry.enabled toolkit.telemetry.unified
        network.proxy.failover_direct network.proxy.allow_bypass
        """.split(),  # noqa: SIM905
        False,
    ),
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "security.OCSP.enabled": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession", acceptInsecureCerts=True)

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])

    def open(self, address, view):
        """The view's text."""
        self.evaluate("delete document.querySelector('main')?.dataset.view")
        self.call("Navigate", url=address)
        drawn = f"main[data-view={view}]:not([aria-busy]), #lost:not([hidden])"
        wait_for(lambda: self.evaluate(f"!!document.querySelector('{drawn}')"), what=address)
        return self.evaluate("document.body.innerText")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@contextlib.contextmanager
def firefox(folder):
    """Whatever it still wants from another host goes to a port of ours that takes no connection."""
    port, profile = free_port(), folder / "firefox"
    profile.mkdir()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        preferences = _KEEP_TO_ITSELF | {"marionette.port": port, "network.proxy.type": 1}
        for scheme in ("http", "ssl"):
            preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
            preferences[f"network.proxy.{scheme}_port"] = closed.getsockname()[1]
        lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
        (profile / "user.js").write_text("".join(lines))
        options = "--headless", "--marionette", "--no-remote", "--profile", profile
        command = [program("firefox-esr", "firefox"), *options]
        home = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
        with (
            running(command, folder / "firefox.out", port, env=home),
            socket.create_connection(("127.0.0.1", port), timeout=120) as connection,
        ):
            yield Firefox(connection.makefile("rwb"))
