import pytest

from tests.support import Machine


@pytest.fixture
def machine(tmp_path):
    return Machine.under(tmp_path.resolve())
