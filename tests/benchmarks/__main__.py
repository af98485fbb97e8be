"""Time Wakeline against its peers in the same run.

Usage: benchmarks [--history DIR | --megabytes N] [--rounds N] [--ccusage PATH] [--scale]

Run it as: bin/preflight python -m tests.benchmarks

Options:
  --history DIR   A Claude Code home to read. It is not changed.
  --megabytes N   The size of the history to generate instead [default: 1000].
  --rounds N      How many runs each median is taken from [default: 5].
  --ccusage PATH  The peer's binary; without this, npm installs it in the cache folder.
  --scale         Also try ten times the history, one huge session, and 200,000 calls.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from docopt import docopt

from tests.benchmarks import history, hook
from tests.live.tools import tools_folder
from tests.support import Machine

PEER = "ccusage@20.0.24"
# Each of the peer's totals, with the column of `traces --by` that must equal it.
TOTALS = {
    "inputTokens": "in",
    "cacheCreationTokens": "cache_write",
    "cacheReadTokens": "cache_read",
    "outputTokens": "out",
}
SMALL = 0xFFFF0000


def find_peer():
    folder = tools_folder() / "ccusage"
    if not folder.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, PEER], check=True)
    [binary] = folder.glob("node_modules/@ccusage/*/bin/ccusage")
    binary.chmod(0o755)
    return binary


def measure(machine, command):
    """Seconds, and the peak megabytes of the largest process, workers included."""
    # A child's peak starts at its parent's size, so a small process stands between.
    line = [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py"), *command]
    how = {"cwd": machine.checkout, "env": machine.env, "stdout": subprocess.PIPE}
    status, seconds, megabytes = map(float, subprocess.run(line, check=True, **how).stdout.split())
    if status not in (0, 2):
        sys.exit(f"{command} exited {status:.0f}")
    return seconds, megabytes


def compare(machine, peer, works, rounds, before=lambda: None):
    """A row for each work. They take turns with the peer, so that all meet the same noise."""
    samples = {name: [] for name in ("peer", *works)}
    for _ in range(rounds + 1):
        for name, command in {"peer": peer, **works}.items():
            before()
            samples[name].append(measure(machine, command))
    # The first round warms the caches.
    medians = {name: statistics.median(s for s, _ in runs[1:]) for name, runs in samples.items()}
    for name in works:
        memory = max(megabytes for _, megabytes in samples[name])
        report(name, medians[name], medians["peer"], memory)


def report(work, seconds, peer_seconds, megabytes=None):
    memory = "-" if megabytes is None else round(megabytes)
    print(
        work,
        f"{seconds:.3f}",
        f"{peer_seconds:.3f}",
        f"{seconds / peer_seconds:.2f}",
        memory,
        sep="\t",
        flush=True,
    )


def our_totals(machine, *options):
    [row] = machine.rows("traces", "-A", "--by", "harness", "--no-cache", *options, timeout=3600)
    return row


def require_equal(what, ours, theirs):
    if ours != theirs:
        sys.exit(f"{what} differ, so no ratio would mean anything: {ours} against {theirs}")


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def whole_history(machine, peer, rounds):
    home, small = machine.home / ".claude", history.Template(10)
    growing, *_ = (small.plant(home, SMALL + number, machine.checkout) for number in range(5))
    # The peer's report by session leaves out some sub-agents, which its report by day has.
    daily = machine.run(*("daily" if word == "session" else word for word in peer))
    theirs, ours = json.loads(daily.out)["totals"], our_totals(machine)
    require_equal("totals", [ours[key] for key in TOTALS.values()], [theirs[key] for key in TOTALS])
    parts = iter(range(SMALL + 5, 1 << 32))

    def grow():
        with growing.open("ab") as file:
            file.write(small.text(next(parts), machine.checkout, session=SMALL))

    lines = (
        "traces -A --no-cache",
        "traces -A",
        "sessions -A",
        "score -A --all --summary --no-cache",
        "traces --no-cache",
        "score --no-cache",
    )
    compare(machine, peer, {line: line.split() for line in lines}, rounds, before=grow)


def start_up(machine, rounds):
    path = machine.home / "megabyte.jsonl"
    history.write_session(path, history.Template(110), 1)
    python = [sys.executable, "-I", "-c", "pass"]
    name = f"score FILE of {path.stat().st_size / 1e6:.1f} MB"
    compare(machine, python, {name: ["score", path]}, 6 * rounds)
    medians = hook.medians(20 * rounds)
    report("trace-hook", medians["new"], medians["python"])
    report("trace-hook on a large trace", medians["large"], medians["python"])


def scale(machine, size):
    """Here the peer is the same command on a tenth of the input: 10 is linear."""
    large, small = history.Template(100, result_size=5000), history.Template(100, result_size=1)
    shapes = {
        "ten times the history": lambda home, tenths: history.grow(home, size * tenths),
        "a session of 1 GB": lambda home, tenths: history.write_session(
            home / "projects/large/log.jsonl", large, tenths * (10**8 // large.size)
        ),
        "a session of 200,000 calls": lambda home, tenths: history.write_session(
            home / "projects/large/log.jsonl", small, tenths * 200
        ),
    }
    for shape, make in shapes.items():
        tenth, whole = machine.home / "tenth", machine.home / "whole"
        make(tenth, 1)
        require_equal("outputs", make(whole, 10), our_totals(machine, "--root", whole)["out"])
        for line in ("traces", "sessions", "score --all --summary"):
            command = [*line.split(), "-A", "--no-cache", "--root"]
            compare(machine, [*command, tenth], {f"{line}, {shape}": [*command, whole]}, 1)
        shutil.rmtree(tenth)
        shutil.rmtree(whole)


def main():
    arguments = docopt(__doc__)
    size, rounds = int(arguments["--megabytes"]) * 10**6, int(arguments["--rounds"])
    peer = [arguments["--ccusage"] or find_peer(), "claude", "session", "--offline", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine.under(Path(folder).resolve())
        home = machine.home / ".claude"
        if arguments["--history"]:
            projects = Path(arguments["--history"], "projects")
            shutil.copytree(projects, home / "projects", copy_function=link_or_copy)
        else:
            require_equal("outputs", history.grow(home, size), our_totals(machine)["out"])
        print("work", "seconds", "peer", "ratio", "MB", sep="\t")
        whole_history(machine, peer, rounds)
        start_up(machine, rounds)
        if arguments["--scale"]:
            scale(machine, size)


if __name__ == "__main__":
    main()
