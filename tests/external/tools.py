"""Find the environments that `tests/external/install` provides."""

import os
from pathlib import Path

import pytest

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_TOOLS = Path(os.environ.get("WAKELINE_EXTERNAL_TOOLS") or _CACHE / "wakeline-external").absolute()


def python_of(name):
    if not (_TOOLS / name / ".pinned").exists():
        pytest.fail(f"{name} is not in {_TOOLS}; run tests/external/install", pytrace=False)
    return _TOOLS / name / "bin" / "python"
