"""The shells that harnesses run hook commands in."""

import shutil

import pytest

from tests.live.tools import tools_folder

_ARGUMENTS = {"dash": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-NonInteractive", "-Command"]}


def shell(name):
    """The words before a command string; the test is skipped where that shell is absent."""
    program = shutil.which(name) or shutil.which(name, path=tools_folder() / "bin")
    if program is None:
        pytest.skip(f"needs {name}")
    return [program, *_ARGUMENTS[name]]
