"""Run the real commands as a user would, in a home and a checkout of the test's own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
DATA = REPOSITORY / "tests" / "data"
EXAMPLES = REPOSITORY / "tests" / "examples"
SCRIPTS = Path(sys.executable).parent
SHARED = REPOSITORY.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared logs and captures")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        """The output of --json."""
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def table(self):
        """Tab-separated output, each row keyed by the header."""
        header, *rows = (line.split("\t") for line in self.out.split("\n") if line)
        return [dict(zip(header, row, strict=True)) for row in rows]


@dataclass
class Machine:
    home: Path
    checkout: Path
    env: dict = field(default_factory=dict)

    @classmethod
    def under(cls, folder):
        machine = cls(folder / "home", folder / "src" / "repo")
        (machine.checkout / ".git").mkdir(parents=True)
        machine.home.mkdir()
        machine.env.update(
            HOME=str(machine.home),
            PATH=os.pathsep.join([str(SCRIPTS), os.defpath]),
            LC_ALL="C.UTF-8",
            TZ="America/Los_Angeles",
        )
        return machine

    def run(self, *command, cwd=None, env=None, stdin=b"", timeout=120):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.checkout,
            env=self.env | (env or {}),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=timeout,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert "Traceback (most recent call last)" not in result.err, result.err
        return result

    def rows(self, *command, **options):
        """The JSON rows of a command that must succeed without a word on stderr."""
        result = self.run(*command, "--json", **options)
        assert (result.status, result.err) == (0, "")
        return result.objects

    def configure(self, settings):
        (self.checkout / ".wakeline.toml").write_text(settings)


def write_lines(path, records):
    """Write a JSON lines file; a record that is a string is written as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (r if isinstance(r, str) else json.dumps(r, separators=(",", ":")) for r in records)
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path
