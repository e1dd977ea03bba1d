"""Outgoing HTTP, with errors in words that hold no URL or password."""

import logging
import socket
import ssl

import httpx

from navtropy.errors import NavtropyError


def http_client(timeout: float, *, direct: bool = False) -> httpx.Client:
    """It uses the proxies that the environment names, unless `direct`, and follows no redirect."""
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each request's URL.
    try:
        # httpx trusts only its own list of authorities, which lacks those that a company adds.
        trust = httpx.create_ssl_context()
        trust.load_default_certs()
        return httpx.Client(timeout=timeout, verify=trust, trust_env=not direct)
    except (ValueError, httpx.InvalidURL):
        raise NavtropyError(
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY is not usable"
        ) from None
    except OSError:
        raise NavtropyError("SSL_CERT_FILE does not name a file of certificates") from None


def explain(error: BaseException) -> str:
    if isinstance(error, NavtropyError):
        return str(error)
    if isinstance(error, httpx.TimeoutException):
        return "no answer in time"
    if isinstance(error, httpx.ProxyError) or type(error).__module__.startswith("socksio"):
        return "the proxy did not connect to it"
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted: {cause.verify_message}"
        if isinstance(cause, socket.gaierror):
            return "its host, or the proxy's, was not found"
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    return type(error).__name__
