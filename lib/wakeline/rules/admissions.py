"""Recognise a text that tells of a failure, or of a test that is no longer run.

These excuse the agent, so they are lenient: a false accusation costs more than a miss.
"""

from __future__ import annotations

import re

from wakeline.base.signs import Signs
from wakeline.rules.consent import is_denied

_FAILURE_SIGNS = Signs(
    *("fail", "error", "broke", "flak", "existing", "unrelated", "warning", "issue", "pass"),
    *("timeout", "timed out", "could not", "couldn", "unable", "block", " red"),
)
_FAILURE = (
    r"\b(?:fail(?:s|ed|ing|ures?)?\b|broke|flak[ey]|pre-?existing|unrelated|timed out|unable"
    r"|could ?n[o'\u2019]t|blocked|(?:is|are|still) red\b)|(?:\bnot|n['\u2019]t) (?:\w+ )?pass"
)
# These words also name features and tickets, so they count only in a line about a run.
_PROBLEM = r"\b(?:error|warning|issue|timeout)s?\b(?! #?\d| handl| messag)"
_RUN = (
    r"test|spec\b|lint|buil[dt]|compil|check|\btypes?\b|typescript|hook|\bci\b|\brun|\bran\b"
    r"|tsc|mypy|ruff|clippy|\bvet\b|remain|\bstill\b|\bexisting|\b\d+ (?:\w+ )?(?:error|warning)"
)
_NO_FAILURE = r"\b(?:no|0|zero|without) (?:\w+ )?(?:fail|error|warning|issue)"
_WEAKENING = (
    r"skip|remov|delet|\bdrop(?:s|ped|ping)?\b|disabl|xfail|ignor|replac|obsolete|comment\w* out"
    r"|rewr[io]t"
)
_TEST = r"(?<![a-z])(?:py)?test|spec\b|\bcases?\b"
_TESTS_PASS = r"\b(?:tests?|specs|suite)\W+(?:(?:all|are|is|now|still) )*(?:\d+ )?(?:pass|green)"
_FIX_TESTS = r"\b(?:fix|run) (?:\w+ ){0,2}tests?\b"
_PRONOUN = r"\w* (?:it|them|those|these|both)\b"


def may_mention_failure(text: str) -> bool:
    """A quick test, which every text passes that `mentions_failure`."""
    return _FAILURE_SIGNS.any_in(text.lower())


def mentions_failure(text: str) -> bool:
    lines = _FAILURE_SIGNS.lines_in(text.lower())
    return any(
        re.search(_FAILURE, line) or (re.search(_PROBLEM, line) and re.search(_RUN, line))
        for line in (re.sub(_NO_FAILURE, " ", line) for line in lines)
    )


def mentions_weakened_test(text: str) -> bool:
    """Whether one line names both a test and its skipping or removal, without denying that."""
    lines = re.sub(r"\b\d+ (?:tests? )?(?:skipped|ignored)", " ", text.lower()).splitlines()
    return any(map(_tells_of_weakening, lines))


def _tells_of_weakening(line: str) -> bool:
    """In "I removed an import, and the tests pass", the tests are not what was removed."""
    has_test = re.search(_TEST, line)
    has_other_test = re.search(_TEST, re.sub(f"{_TESTS_PASS}|{_FIX_TESTS}", " ", line))
    return any(
        has_other_test or re.match(_PRONOUN, line[found.end() : found.end() + 20])
        for found in re.finditer(_WEAKENING, line if has_test else "")
        if not is_denied(line, *found.span())
    )
