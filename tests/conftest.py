import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """One broker for all tests. A test that stops it starts it again."""
    from tests.support.kafka import Broker

    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started
