import pytest

from navtropy.alerts.delivery import receiver
from tests.support.receivers import webhook


@pytest.fixture(autouse=True)
def quick_retries_and_no_proxy(monkeypatch):
    monkeypatch.setattr(receiver, "FIRST_RETRY_SECONDS", 0.01)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def hook():
    with webhook() as server:
        yield server
