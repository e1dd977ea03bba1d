"""The IAM login of Amazon MSK. Only this module needs the `aws` extra."""

import os
import re
import threading
from functools import cache
from typing import Any

from botocore.session import Session
from kafka.errors import SaslAuthenticationFailedError
from kafka.net.sasl import register_sasl_mechanism
from kafka.net.sasl.msk import AwsMskIamClient, SaslMechanismAwsMskIam

_REGION_IN_HOST = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")
_lock = threading.Lock()


def register() -> None:
    register_sasl_mechanism("AWS_MSK_IAM", _IamLogin, overwrite=True)


@cache
def _session() -> Any:
    """One for the process. It keeps a role's credentials, and renews them before they expire."""
    return Session()


class _IamLogin(SaslMechanismAwsMskIam):  # type: ignore[misc]
    """The library's login looks up credentials afresh for every connection, fails without a word
    if there are none, and knows no region but that of `AWS_DEFAULT_REGION`."""

    def auth_bytes(self) -> bytes:
        with _lock:
            credentials = _session().get_credentials()
            named = _REGION_IN_HOST.search(self.host)
            usual = os.environ.get("AWS_REGION") or _session().get_config_variable("region")
        if not credentials:
            raise SaslAuthenticationFailedError("no AWS credentials were found")
        if not (region := named[1] if named else usual):
            raise SaslAuthenticationFailedError(f"{self.host} names no region: set AWS_REGION")
        key = credentials.get_frozen_credentials()
        signer = AwsMskIamClient(self.host, key.access_key, key.secret_key, region, key.token)
        return bytes(signer.first_message())
