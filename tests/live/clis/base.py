"""What the rig needs to know about one CLI."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from tests.live.model.script import Action, Call, Shell, Write
from tests.live.model.wires import Json, Wire

DUMMY_KEY = "dummy-key"


class Cli(ABC):
    name: ClassVar[str]
    programs: ClassVar[tuple[str, ...]]  # the CLI, then what it needs on the PATH
    home_name: ClassVar[str]
    wire: Wire

    def __init__(self, user_home: Path) -> None:
        self.home = user_home / self.home_name
        self.home.mkdir()
        self.trusted: set[Path] = set()

    @abstractmethod
    def configure(self, url: str) -> dict[str, str]:
        """Write the user's settings, and give the variables that lead to the model at `url`."""

    @abstractmethod
    def trust(self, folder: Path, env: Mapping[str, str]) -> None:
        """Approve the folder's hooks in the user's settings, where resumed turns see it too."""

    @abstractmethod
    def arguments(self, prompt: str, resume: str | None) -> list[str]:
        """Give the arguments of a headless turn that may run commands and edit files."""

    @abstractmethod
    def read_output(self, records: list[Json]) -> tuple[str | None, str | None]:
        """Find the session id and the last reply among the JSON lines that a turn printed."""

    @abstractmethod
    def shell_call(self, command: str) -> Call: ...

    @abstractmethod
    def write_call(self, path: str, text: str) -> Call: ...

    def to_call(self, action: Action) -> Call:
        match action:
            case Shell(command):
                return self.shell_call(command)
            case Write(path, text):
                return self.write_call(path, text)
        return action


def last(records: list[Json], key: str, **wanted: object) -> str | None:
    """Give `key` from the last record that has it and the wanted fields."""
    for record in reversed(records):
        if key in record and wanted.items() <= record.items():
            return str(record[key])
    return None


def toml_string(value: str | Path) -> str:
    return json.dumps(str(value), ensure_ascii=False)
