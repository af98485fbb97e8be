import pytest

from tests.bench.support import Bench


@pytest.fixture
def bench(machine):
    return Bench(machine)
