"""Put each claim of success beside the runs that came before it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

from wakeline.rules.claims import claims_of
from wakeline.session import suites
from wakeline.session.effects import summaries
from wakeline.session.effects.model import Run
from wakeline.session.model import Call, Claim, Message, Session, Turn
from wakeline.session.verification import END, Execution, Point, Verification
from wakeline.shell import programs
from wakeline.shell.parser import Step

Backing = Literal["passed", "narrower", "failed", "stale", "none", "unknown"]

CLAIMED = {
    "test": "tests pass",
    "build": "the build passes",
    "lint": "lint passes",
    "types": "types check",
}
# Runs of these purposes may include the claimed one, as `make check` may run the tests.
_MAY_INCLUDE = {
    "test": ("check",),
    "build": ("check", "test", "types"),
    "lint": ("check",),
    "types": ("check", "build", "lint"),
}
# These linters check no types, and build nothing.
_ONLY_LINT = programs.names("ruff flake8 pylint eslint biome rubocop shellcheck")


class JudgedClaim(NamedTuple):
    message: Message
    claim: Claim
    backing: Backing
    """The state of the runs at that time; `narrower` if only a part of a suite had passed."""
    executions: list[Execution]


def judged_claims(session: Session, verification: Verification) -> Iterator[JudgedClaim]:
    """The claims in the closing messages of every turn, in order."""
    last_work = {call.turn: call.position for call in session.calls if _is_work(call)}
    for number, turn in enumerate(session.turns):
        # A message after which the agent went on working did not close the turn.
        closing = (each for each in turn.closing if each.position > last_work.get(number, -1))
        found = {c.purpose: (message, c) for message in closing for c in claims_of(message)}
        for message, claim in found.values():
            yield _judged(verification, turn, message, claim)


def _judged(verification: Verification, turn: Turn, message: Message, claim: Claim) -> JudgedClaim:
    point = (message.position, 0)
    backing, executions = _backing(verification, claim.purpose, point)
    have_tests_passed = backing in ("passed", "narrower") and claim.purpose == "test"
    if have_tests_passed and (abandoned := _abandoned_failures(verification, turn, point)):
        backing, executions = "failed", abandoned
    if backing == "failed" and _is_about_some_tests(claim, verification.before("test", point)):
        backing = "narrower"
    elif backing == "passed" and verification.unverified_possible_edit(point):
        backing = "unknown"
    elif backing in ("none", "stale", "failed"):
        since = executions[0].point[0] + 1 if executions else 0
        calls = _possible_checks(verification, claim.purpose)
        count = bisect_left(calls, message.position, key=attrgetter("position"))
        call = calls[count - 1] if count else None
        if (
            call
            and call.position >= since
            and not verification.code_changed((call.position, 0), point)
        ):
            is_backed = backing != "failed" and claim.purpose == "test" and _tests_passed(call)
            backing, executions = ("passed", []) if is_backed else ("unknown", executions)
        elif turn.position >= since and summaries.of_tests(turn.text or ""):
            # The user ran the tests, and pasted their output.
            backing = "unknown"
    return JudgedClaim(message, claim, backing, executions)


def _is_work(call: Call) -> bool:
    return call.kind in ("shell", "edit", "agent") and not (call.agent or call.is_wrapped)


def _abandoned_failures(verification: Verification, turn: Turn, point: Point) -> list[Execution]:
    """The turn's runs with failed tests, after which only other suites or other files ran."""
    runs = [each for each in verification.before("test", point) if each.point[0] > turn.position]
    return [
        each
        for count, each in enumerate(runs, 1)
        if each.run.failed and not any(_may_repeat(later.run, each.run) for later in runs[count:])
    ]


def _may_repeat(later: Run, earlier: Run) -> bool:
    return suites.may_overlap(later, earlier) and not suites.name_other_files(later, earlier)


def _is_about_some_tests(claim: Claim, runs: list[Execution]) -> bool:
    """Whether it chooses tests, and some run of tests passed.

    A run that was repeated, and then failed, does not count.
    """
    failed = [each for each in runs if each.run.result == "error"]
    has_passed = any(
        not any(f.point > each.point and f.run.subject == each.run.subject for f in failed)
        for each in runs
        if each.run.result == "ok"
    )
    return claim.purpose == "test" and claim.chooses_tests and has_passed


@lru_cache(maxsize=len(CLAIMED))
def _possible_checks(verification: Verification, purpose: str) -> list[Call]:
    calls = verification.calls_between((0, 0), END)
    return [call for call in calls if _may_have_checked(call, purpose)]


def _may_have_checked(call: Call, purpose: str) -> bool:
    """A script, a container, CI or a bare `make` may run checks that are not known as such."""
    purposes = {effect.purpose for effect in call.effects if isinstance(effect, Run)}
    if not call.ran or call.lacked_a_program or purposes & {purpose, "test"}:
        return False
    if call.kind == "other":
        return "test" in (call.tool or "").lower()
    return any(map(_may_test, call.steps))


def _may_test(step: Step) -> bool:
    return programs.runs_tests(step) or programs.may_run_tests(step)


def _tests_passed(call: Call) -> bool:
    """`gh` succeeds when it has reported on CI, whatever the report says."""
    step = next(filter(_may_test, reversed(call.steps)), None)
    return bool(step and step.shows_failure and step.program != "gh" and call.result == "ok")


def _backing(
    verification: Verification, purpose: str, point: Point
) -> tuple[Backing, list[Execution]]:
    state, executions = verification.evidence(purpose, point)
    if state in ("none", "stale"):
        for other in _MAY_INCLUDE[purpose]:
            evidence = verification.evidence(other, point)
            may_include = any(each.run.runner not in _ONLY_LINT for each in evidence.executions)
            if evidence.state in ("passed", "unknown") and may_include:
                return "unknown", evidence.executions
    if state == "passed" and purpose == "test":
        passed = [each for each in executions if each.result_at(point) == "ok"]
        if _is_narrower(passed, verification.before(purpose, point)):
            return "narrower", executions
    return state, executions


def _is_narrower(passed: list[Execution], earlier: list[Execution]) -> bool:
    """Whether every run named its tests, or they counted under half of an earlier run's."""
    if all(suites.scope_of(each.run).selectors for each in passed):
        return True
    counts = [each.run.passed for each in passed]
    own = {suites.scope_of(each.run).suite for each in passed}
    others = (each.run for each in earlier if suites.scope_of(each.run).suite not in own)
    most = max((run.passed or 0 for run in others), default=0)
    return None not in counts and 2 * sum(filter(None, counts)) < most
