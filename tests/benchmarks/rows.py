"""The rows of the benchmark, in groups. Each group gets a machine of its own."""

import json
import re
import shutil
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import commits, history, hook, stages
from tests.benchmarks.homes import Homes, totals
from tests.benchmarks.timing import BARE_PYTHON, compare, named, require_equal
from tests.builders import Transcript

# Each of ccusage's totals, with the column of `traces --by` that must equal it.
TOTALS = {
    "inputTokens": "in",
    "cacheCreationTokens": "cache_write",
    "cacheReadTokens": "cache_read",
    "outputTokens": "out",
}
SMALL = 0xFFFF0000
RARE_PHRASE = "the lighthouse server timed out"
STATUS_LOG_BYTES, NEW_LINES = 20 * 10**6, 3
SESSION_ID = re.compile(rb'"(sessionId|session_id)":"[^"]*"')


class Setting(NamedTuple):
    homes: Homes
    ccusage: Path
    rounds: int

    def peer(self, agent, report="session", *options):
        return [self.ccusage, agent, report, *options, "--offline", "--json"]


def claude_totals(machine, setting):
    setting.homes.fill(machine, "claude-code")
    _require_equal_totals(machine, setting, "claude")
    lines = "traces -A", "traces -A --cost", "traces -A --by day --cost"
    _compare_cold(machine, setting.peer("claude"), lines, setting.rounds, stages.PRICES)


def claude_again(machine, setting):
    setting.homes.fill(machine, "claude-code")
    grow = _growing_log(machine)
    days = [row["day"] for row in machine.rows("traces", "-A", "--by", "day", timeout=3600)]
    since = days[len(days) // 2]
    by_day = f"traces -A --by day --since {since} --cost"
    peer = setting.peer("claude", "daily", "--since", since.replace("-", ""))
    _compare_again(machine, peer, [by_day], setting.rounds, grow)
    lines = "traces -A", "traces -A --cost", "sessions -A"
    _compare_again(machine, setting.peer("claude"), lines, setting.rounds, grow)


def codex_totals(machine, setting):
    setting.homes.fill(machine, "codex")
    _require_equal_totals(machine, setting, "codex")
    lines = "traces -A --harness codex", "traces -A --harness codex --cost"
    _compare_cold(machine, setting.peer("codex"), lines, setting.rounds, stages.works("codex"))


def score(machine, setting):
    setting.homes.fill(machine, "claude-code")
    peer, grow = setting.peer("claude"), _growing_log(machine)
    _compare_cold(machine, peer, ["score -A --all"], setting.rounds, stages.works("claude-code"))
    _compare_again(machine, peer, ["score -A --all", "wakeline -A --all"], setting.rounds, grow)


def grep(machine, setting):
    setting.homes.fill(machine, "claude-code")
    log = Transcript("with-the-phrase", machine.checkout)
    log.prompt(f"Find out why {RARE_PHRASE.upper()}")
    log.save(machine)
    found = machine.rows("trace-grep", "-A", "-i", RARE_PHRASE, timeout=3600)
    require_equal("matches", [row["session"] for row in found], [log.session])
    peer = ["grep", "-rci", RARE_PHRASE, machine.home / ".claude"]
    lines = [f"trace-grep -A -i '{RARE_PHRASE}'"]
    _compare_again(machine, peer, lines, setting.rounds, _growing_log(machine))
    _compare_cold(machine, peer, lines, setting.rounds)


def status(machine, setting):
    """The log is the largest project's sessions, one after the other, under one id."""
    setting.homes.fill(machine, "claude-code")
    path = machine.home / "running.jsonl"
    lines = (SESSION_ID.sub(rb'"\1":"running"', line) for line in _lines_of_history(machine))
    with path.open("wb") as file:
        while file.tell() < STATUS_LOG_BYTES:
            file.write(next(lines))
    given = json.dumps({"transcript_path": str(path), "cwd": str(machine.checkout)}).encode()

    def grow():
        with path.open("ab") as file:
            file.writelines(islice(lines, NEW_LINES))

    rounds = 6 * setting.rounds
    works = named("trace-status", suffix=", 20 MB, after a few new lines") | stages.STATUS_IMPORTS
    compare(machine, BARE_PYTHON, works, rounds, _every(1 + len(works), grow), lambda: given)
    works = named("trace-status", suffix=", 20 MB, unchanged")
    compare(machine, BARE_PYTHON, works, rounds, stdin=lambda: given)
    cached, whole = (machine.rows("trace-status", *o, stdin=given) for o in ([], ["--no-cache"]))
    require_equal("status lines", cached, whole)


def one_checkout(machine, setting):
    """In the checkout with the most logs; those of a generated history do not exist."""
    setting.homes.fill(machine, "claude-code")
    _growing_log(machine)
    projects = machine.rows("traces", "-A", "--by", "project", timeout=3600)
    present = [row for row in projects if Path(row["project"], ".git").exists()]
    inside = replace(machine, checkout=max(present, key=lambda row: row["reqs"])["project"])
    works = named("wakeline", "trace-show", suffix=", one checkout, again")
    compare(inside, BARE_PYTHON, works, 6 * setting.rounds)
    path = machine.home / "megabyte.jsonl"
    history.write_session(path, history.Template(110), 1)
    name = f"score FILE of {path.stat().st_size / 1e6:.1f} MB"
    compare(machine, BARE_PYTHON, {name: ["score", path]}, 6 * setting.rounds)


def commit_links(machine, setting):
    setting.homes.fill(machine, "claude-code")
    commits.run(machine, setting.peer("claude"), setting.rounds, compare)


def hook_calls(machine, setting):
    hook.run(machine, 20 * setting.rounds)


GROUPS = {
    "totals": claude_totals,
    "again": claude_again,
    "codex": codex_totals,
    "score": score,
    "grep": grep,
    "status": status,
    "checkout": one_checkout,
    "commits": commit_links,
    "hook": hook_calls,
}


def _require_equal_totals(machine, setting, agent):
    # ccusage's report by session leaves out some sub-agents, which its report by day has.
    theirs = json.loads(machine.run(*setting.peer(agent, "daily"), timeout=3600).out)["totals"]
    ours = totals(machine)
    figures = [ours[key] or 0 for key in TOTALS.values()]
    require_equal("totals", figures, [theirs[key] for key in TOTALS])


def _compare_cold(machine, peer, lines, rounds, first_stages=None):
    """Each run starts with an empty cache, and fills it."""
    cache = machine.home / "cold"
    cold = replace(machine, env=machine.env | {"XDG_CACHE_HOME": str(cache)})
    works = named(*lines, suffix=", cold") | (first_stages or {})
    compare(cold, peer, works, rounds, before=lambda: shutil.rmtree(cache, ignore_errors=True))


def _compare_again(machine, peer, lines, rounds, grow):
    """Each run comes after one log grew. The first row's answer is then checked without a cache."""
    works = named(*lines, suffix=", again")
    compare(machine, peer, works, rounds, before=grow)
    command = next(iter(works.values()))
    cached, fresh = (machine.run(*command, *more, timeout=3600) for more in ([], ["--no-cache"]))
    require_equal("cached and uncached answers", cached, fresh)


def _every(period, function):
    """A function that calls `function` on the first of each so many calls."""
    calls = count()
    return lambda: next(calls) % period or function()


def _growing_log(machine):
    """Plant a small session in the machine's checkout. Returns a function that adds to it."""
    small, parts = history.Template(10), count(SMALL + 1)
    path = small.plant(machine.home / ".claude", SMALL, machine.checkout)

    def grow():
        with path.open("ab") as file:
            file.write(small.text(next(parts), machine.checkout, session=SMALL))

    return grow


def _lines_of_history(machine):
    projects = [list(each.glob("*.jsonl")) for each in machine.home.glob(".claude/projects/*")]
    for paths in sorted(projects, key=lambda paths: (-len(paths), min(paths, default=Path()))):
        for path in sorted(paths):
            yield from path.read_bytes().splitlines(keepends=True)
