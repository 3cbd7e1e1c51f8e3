import pytest
from hypothesis import settings

from tests.servers import Server

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def server():
    """A real service with default settings, shared by the tests that do it no harm."""
    with Server() as running:
        yield running
