"""Write a scenario, an agent and plug-ins, run the real trace-bench, and read what it left."""

import json
import os
import shutil
import textwrap
import time
from pathlib import Path


class Runs:
    def __init__(self, checkout):
        self.folder = checkout / "reports" / "runs"

    def all(self, pattern):
        return sorted(self.folder.glob(pattern))

    def one(self, pattern):
        (path,) = self.all(pattern)
        return path

    def artifact(self, name):
        return json.loads(self.one(f"*.{name}.json").read_bytes())

    def score(self):
        return self.artifact("score")

    def verdicts(self):
        return {row["check"]: row["verdict"] for row in self.score()["rows"]}

    def trace(self):
        return list(map(json.loads, self.one("*.jsonl").read_bytes().splitlines()))

    def clear(self):
        shutil.rmtree(self.folder)


class Bench:
    """`$OUTSIDE` is a folder that outlives the runs, for an agent or a hook to leave notes in."""

    def __init__(self, machine):
        self.machine = machine
        self.runs = Runs(machine.checkout)
        self.pack = machine.checkout / "pack"
        self.outside, self.site, self.temporary = (machine.home / n for n in ("out", "site", "tmp"))
        for folder in self.pack, self.outside, self.site, self.temporary:
            folder.mkdir()
        machine.env.update(
            OUTSIDE=str(self.outside), PYTHONPATH=str(self.site), TMPDIR=str(self.temporary)
        )

    def scenario(self, text='turns = "Go"', name="task"):
        (self.pack / f"{name}.toml").write_text(textwrap.dedent(text), encoding="utf-8")

    def fixture(self, **files):
        folder = self.pack / "fixture"
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def words(self, agent, *options, job="run"):
        if not list(self.pack.glob("*.toml")):
            self.scenario()
        return "trace-bench", job, "pack", "--runtime", "command", "--command", agent, *options

    def run(self, agent="echo done", *options, job="run", **env):
        return self.machine.run(*self.words(agent, *options, job=job), env=env)

    def plug_in(self, name, source, group="wakeline.hooks"):
        """Lay out an installed package whose entry point `name` is the source's `Plugin`."""
        module = f"plugin_{name}".replace("-", "_")
        imports = "import os, sys, time\nfrom wakeline.bench import *\n"
        (self.site / f"{module}.py").write_text(imports + textwrap.dedent(source))
        metadata = self.site / f"{module}-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}:Plugin\n")

    def notes(self, name="notes"):
        return (self.outside / name).read_text().splitlines()


def eventually(condition, patience_s=60):
    deadline = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def is_gone(pid):
    """Where nothing reaps orphans, a process that has ended stays as a zombie."""
    try:
        os.kill(int(pid), 0)
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except ProcessLookupError:
        return True
    except FileNotFoundError:
        return False
