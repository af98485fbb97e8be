from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.live.agent import Agent, scratch_agent
from tests.live.clis import CLIS


@pytest.fixture(params=list(CLIS))
def harness(request: pytest.FixtureRequest) -> str:
    """Every harness in turn. Narrow it with `@pytest.mark.parametrize("harness", [...])`."""
    return str(request.param)


@pytest.fixture
def agent(harness: str, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Agent]:
    with scratch_agent(harness, tmp_path_factory.mktemp(harness)) as started:
        yield started


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Keep a test that forgot its marker from starting a real CLI in the default run."""
    for item in items:
        is_here = item.path.is_relative_to(Path(__file__).parent)
        if is_here and "agent" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.live)
