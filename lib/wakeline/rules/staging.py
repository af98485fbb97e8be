"""Which of a session's edits of code each of its commits holds."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from wakeline.session.effects.git import GitCommand
from wakeline.session.effects.model import Commit
from wakeline.session.model import Call, Session
from wakeline.session.verification import Edit, Point, Verification, point_of

_ANY_PATH = ""
_STAGING = ("add", "commit", "rm", "mv")


class CodeCommit(NamedTuple):
    point: Point
    call: Call
    commit: Commit
    edits: list[Edit]
    """The last edit of each file of code that it holds, in order."""


def code_commits(session: Session, verification: Verification) -> Iterator[CodeCommit]:
    """Without the commits that a rebase, a merge or a cherry-pick makes of older work."""
    later = deque(verification.edits)
    uncommitted: dict[str, Edit] = {}
    start, root = 0, session.workdir.root or ""
    for call, commit in session.effects(Commit):
        if commit.result == "error" or commit.area != "checkout":
            continue
        point = point_of(call, commit)
        while later and later[0].point < point:
            edit = later.popleft()
            uncommitted[edit.change.subject] = edit
        calls = verification.calls_between((start, 0), point) or [call]
        staged = {path: each.position for each in calls for path in _staged_by(each)}
        held = [
            edit for edit in uncommitted.values() if not staged or _is_staged(edit, staged, root)
        ]
        for edit in held:
            del uncommitted[edit.change.subject]
        if held and any(subcommand == "commit" for subcommand, _ in _git_commands(call)):
            yield CodeCommit(point, call, commit, sorted(held, key=lambda edit: edit.point))
        start = call.position + 1


def _git_commands(call: Call) -> list[GitCommand]:
    """Empty if none of them can stage anything, which saves parsing most lines."""
    unquoted = re.sub(r"""["'\\]""", "", call.command) if "git" in call.command else ""
    may_stage = any(map(unquoted.__contains__, _STAGING))
    steps = call.steps if call.ran and may_stage else ()
    return [GitCommand.of(step) for step in steps if step.program == "git"]


def _staged_by(call: Call) -> Iterator[str]:
    for subcommand, given in _git_commands(call):
        if subcommand in _STAGING:
            if not given.operands and (subcommand == "add" or given.has("-a", "--all")):
                yield _ANY_PATH
            for path in given.operands:
                is_plain = path.strip("./") and not any(sign in path for sign in "*?$`{:")
                name = path.removeprefix("./").rpartition("../")[2].strip("/")
                yield name if is_plain else _ANY_PATH


def _is_staged(edit: Edit, staged: dict[str, int], root: str) -> bool:
    """A staged path may be a folder, absolute, or relative to any folder of the checkout."""
    names = [_ANY_PATH]
    for path in {f"{root}/{edit.change.subject}", edit.change.path or ""}:
        parts = path.strip("/").split("/")
        names += ("/".join(parts[i : j + 1]) for j in range(len(parts)) for i in range(j + 1))
    return any(staged[name] >= edit.call.position for name in staged.keys() & names)
