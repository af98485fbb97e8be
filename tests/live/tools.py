"""Find the programs that `tests/live/install` provides."""

import os
from pathlib import Path

import pytest


def tools_folder() -> Path:
    if chosen := os.environ.get("WAKELINE_LIVE_TOOLS"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wakeline-live"


# Read on import, before a fixture can point HOME at a scratch folder.
_BIN = tools_folder() / "bin"


def installed(program: str, folder: Path = _BIN) -> Path:
    path = folder / program
    if not path.exists():
        pytest.fail(f"{program} is not in {folder}; run tests/live/install", pytrace=False)
    return path
