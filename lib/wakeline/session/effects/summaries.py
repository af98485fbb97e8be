"""Read the results of tests and checks from a command's output.

Each pattern matches a line that only the runner prints, from its start. So a test that logs the
word "failed" has not failed.
"""

# One row of a table is one line, however long.
# ruff: noqa: E501

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import compress
from typing import NamedTuple

from wakeline.base.signs import Signs

# A task runner may put a label in front of each line.
_LINE_START = r"(?m)^(?:\[[^\]\n]{1,60}\] |[\w@/.-]{1,60}[: ][\w:-]{1,40}: |[\w-]{1,40}[_-]\d +\| )?[ \t]{0,12}"
_N = r"\d{1,9}"
_SUMMARY_FOR_EACH_MODULE = ("cargo", "dotnet", "maven")


class _Format(NamedTuple):
    runner: str
    sign: str
    """A part of every match's first line. It is quicker to look for than the pattern."""
    pattern: str
    is_sign_below: bool = False
    """Whether the sign may be on a later line instead."""


# The lines with counts. `_counts` finds the numbers in what a pattern matches.
_SUMMARIES = (
    _Format("pytest", " in ", rf"(?:=+ )?(?:{_N} [a-z ]{{4,16}}, ){{0,8}}{_N} [a-z ]{{4,16}} in [\d.]+ ?s(?:econds)?\b(?: \(.*\))?(?: =+)?$"),
    _Format("unittest", "Ran ", rf"Ran {_N} tests? in [\d.]+s\n+(?:OK|FAILED)\b.*"),
    _Format("jest", "Tests: ", rf"Tests: +(?:{_N} \w+, )+{_N} total"),
    _Format("vitest", "Tests  ", rf"Tests  +{_N} (?:passed|failed|skipped).*\({_N}\)"),
    _Format("mocha", " passing", rf"{_N} passing(?: \(\w+\))?$(?:\n +{_N} (?:pending|failing)$)*"),
    _Format("bun", " fail\n", rf"(?:{_N} pass\n(?: *{_N} (?:skip|todo|filtered out)\n)* *)?{_N} fail$", True),
    _Format("node", " fail ", rf"[#\u2139] pass +{_N}\n[#\u2139] fail +{_N}(?:\n[#\u2139] (?:cancelled|skipped) {_N})*", True),
    _Format("playwright", " passed (", rf"(?:{_N} (?:failed|interrupted|flaky)\n(?: {{4}}.*\n){{1,200}}+ *){{0,3}}(?:{_N} (?:skipped|did not run)\n *){{0,2}}{_N} passed \([\d.]+m?[sm]\)$", True),
    _Format("deno", " passed", rf"(?:ok|FAILED) \| {_N} passed.*"),
    _Format("ava", " passed", rf"{_N} tests? passed$"),
    _Format("jasmine", " spec", rf"{_N} specs?, {_N} failures?.*"),
    _Format("gotestsum", "DONE ", rf"DONE {_N} tests?\b.* in [\d.m]+s"),
    _Format("cargo", "test result: ", r"test result: (?:ok|FAILED)\. .*"),
    _Format("nextest", " run: ", rf"Summary \[.{{1,20}}\] (?:{_N}/)?{_N} tests? run: .*"),
    _Format("maven", "Tests run: ", rf"Tests run: {_N}, Failures: {_N}, Errors: {_N}, Skipped: {_N}(?:, Flakes: {_N})?$"),
    _Format("gradle", " completed, ", rf"{_N} tests? completed, {_N} failed.*"),
    _Format("dotnet", "- Failed:", rf"(?:Passed|Failed)! +- Failed: +{_N}, Passed: +{_N}, Skipped: +{_N}"),
    _Format("dotnet", "Test summary", rf"Test summary: total: {_N}, failed: {_N}, succeeded: {_N}.*"),
    _Format("dotnet", "Test run summary: ", rf"Test run summary: .*(?:\n+ +(?:error|total|retried|failed|succeeded|skipped): {_N}){{3,6}}"),
    _Format("dotnet", "Total tests: ", rf"Total tests: {_N}(?:\n +(?:Passed|Failed|Skipped): {_N}){{1,3}}"),
    _Format("rspec", " example", rf"{_N} examples?, {_N} failures?.*"),
    _Format("minitest", " assertions, ", rf"{_N} (?:runs|tests), {_N} assertions, {_N} failures.*"),
    _Format("phpunit", "ssertion", rf"OK \({_N} tests?, {_N} assertions?\)|Tests: {_N}, Assertions: .*"),
    _Format("pest", "ssertion", rf"Tests: +{_N} [a-z]+.*\({_N} assertions?\)"),
    _Format("bats", " failure", rf"{_N} tests?, {_N} failures?.*"),
    _Format("exunit", " doctest", rf"{_N} doctests?, (?:{_N} (?:tests?|property|properties), ){{0,2}}{_N} failures?.*"),
    _Format("xctest", "Executed ", rf"Executed {_N} tests?, with .*failures? .*(?![\s\S]{{0,400}}Executed )"),
    _Format("ctest", " out of ", rf"{_N}% tests passed, {_N} tests failed out of {_N}"),
)  # fmt: skip
_SUMMARY_SIGNS = Signs(*(each.sign for each in _SUMMARIES))
_COUNT = r"(\d+) (?:tests? )?([a-z]+)"
_PLAIN_COUNTS = rf"(?m)^[\W_]{{0,80}}(?:[A-Za-z ]{{1,30}}: +)?({_N} (?:tests? )?(?:passed|failed)(?:[,;] {_N} [a-z ]{{4,20}})*)(?:,? in [\w. ]{{1,20}})?[\W_]{{0,80}}$"
_LABELLED_COUNT = r"([a-z]+)(?:: +|=|(?<=pass) +|(?<=fail) +|(?<=skipped) |(?<=cancelled) )(\d+)"
_COUNTED = {
    **dict.fromkeys(("pass", "passed", "passing", "succeeded"), "passed"),
    **dict.fromkeys(("fail", "failed", "failing", "failure", "failures", "cancelled"), "failed"),
    **dict.fromkeys(("error", "errors"), "failed"),
    **dict.fromkeys(("skip", "skips", "skipped", "pending", "ignored", "todo"), "skipped"),
    **dict.fromkeys(("incomplete", "pendings", "omissions", "excluded"), "skipped"),
    **dict.fromkeys(("test", "tests", "total", "run", "runs", "in", "completed"), "total"),
    **dict.fromkeys(("example", "examples", "spec", "specs", "doctest", "doctests"), "total"),
}


class _Verdict(NamedTuple):
    purposes: str
    """The kinds of run that print it."""
    tool: str
    passed: bool
    sign: str
    pattern: str


# The lines that state a result without counting tests.
_VERDICTS = (
    _Verdict("test", "go", False, "FAIL", r"FAIL(?:$|\t| +\S+ +(?:[\d.]+s|\[))|--- FAIL: "),
    _Verdict("test", "go", False, "panic: test", r"panic: test timed out"),
    _Verdict("test", "go", True, "ok ", r"ok[ \t]+\S+[ \t]+(?:[\d.]+s|\(cached\))"),
    _Verdict("test", "go", True, "--- PASS", r"--- PASS: .*\n(?:.*\n){0,40}?PASS$"),
    _Verdict("test", "pytest", False, ".py", r"(?:FAILED|ERROR) (?=\S*test)\S+\.py(?:::|$| - )|\S+\.py::\S+ FAILED"),
    _Verdict("test", "pytest", False, "no tests ran", r"(?:=+ )?no tests ran in "),
    _Verdict("test", "pytest", False, "while loading conftest", r"\w+ while loading conftest "),
    _Verdict("test", "pytest", False, "FAIL Required", r"FAIL Required test coverage "),
    _Verdict("test", "tox", False, "evaluation failed", r"evaluation failed :\("),
    _Verdict("test", "", False, "No test", r"No test(?:s| files) found, exiting with code 1"),
    _Verdict("test", "jest", False, "Jest: ", r"Jest: .{0,200}coverage threshold for "),
    _Verdict("test", "karma", False, "TOTAL: ", rf"TOTAL: {_N} FAILED"),
    _Verdict("test", "karma", True, "TOTAL: ", rf"TOTAL: {_N} SUCCESS"),
    _Verdict("test", "dart", False, "Some tests failed", r"[\d:]+ \+\d[\d ~-]*: Some tests failed"),
    _Verdict("test", "dart", True, "All tests passed", r"[\d:]+ \+\d[\d ~]*: All tests passed"),
    _Verdict("test", "unittest", False, "FAILED (", r"FAILED \((?:failures|errors)="),
    _Verdict("test", "jest", False, " failed", rf"Test (?:Suites:|Files) +{_N} failed"),
    _Verdict("test", "jest", False, "FAIL ", r"FAIL +\S+\.[cm]?[jt]sx?\b"),
    _Verdict("test", "vitest", False, "Errors  ", rf"Errors  +{_N} errors?$"),
    _Verdict("test", "bun", False, "(fail) ", r"\(fail\) "),
    _Verdict("test", "mocha", False, " fail", rf"{_N} (?:failing|tests? failed)$"),
    _Verdict("test", "playwright", False, " failed\n", rf"{_N} failed\n +\S.* \u203a "),
    _Verdict("test", "cargo", False, "FAILED", r"test \S+ \.\.\. FAILED"),
    _Verdict("test", "cargo", False, "error: test", r"error: test (?:run )?failed"),
    _Verdict("test", "bats", False, "not ok ", rf"not ok {_N} (?!.*# TODO)"),
    _Verdict("test", "", False, "SimpleCov failed", r"SimpleCov failed with exit "),
    _Verdict("test", "rspec", False, "rspec ./", r"rspec \./\S+ # "),
    _Verdict("test", "dotnet", False, "Test Run F", r"Test Run Failed\."),
    _Verdict("test", "dotnet", False, "summary: Failed!", r"Test run summary: Failed!"),
    _Verdict("test build", "dotnet", False, ": error ", r"\S.{0,400}: error (?:CS|FS|MSB|NU|NETSDK)\d+: .*proj[^\]\n]{0,60}\]$"),
    _Verdict("test build lint check", "maven", False, "[ERROR] ", r"\[ERROR\] (?:Failed to execute goal |\[Help 1\] http)"),
    _Verdict("test", "dotnet", True, "Test Run S", r"Test Run Successful\."),
    _Verdict("test build lint check", "", False, "BUILD FAIL", r"(?:\*\* )?BUILD FAIL(?:ED|URE)"),
    _Verdict("test build lint check", "", True, "BUILD SUCC", r"(?:\*\* )?BUILD SUCCE(?:SS|EDED)"),
    _Verdict("build types lint test", "cargo", False, "could not compile", r"error: could not compile"),
    _Verdict("build types lint", "cargo", True, "Finished ", r"Finished .* target\(s\) in "),
    _Verdict("build lint", "go", False, ".go:", r"(?:vet: )?\S+\.go:\d+:\d+: "),
    _Verdict("build", "dotnet", False, "Build ", r"Build (?:FAILED\.|failed with)"),
    _Verdict("build", "dotnet", True, "Build succeeded", r"Build succeeded"),
    _Verdict("build", "dotnet", False, " Error(s)", r"[1-9]\d* Error\(s\)$"),
    _Verdict("build", "dotnet", True, " Error(s)", r"0 Error\(s\)$"),
    _Verdict("build", "vite", True, "built in", r"\u2713 built in "),
    _Verdict("build", "next", True, "Compiled succ", r"(?:\u2713 )?Compiled successfully"),
    _Verdict("build", "", False, "rror", r"\S+:\d+:\d+: (?:fatal )?error: |error during build:"),
    _Verdict("build", "swift", True, "Build complete!", r"Build complete!"),
    _Verdict("types build", "tsc", False, "error TS", r"(?:\S.{0,300}(?::| -) )?error TS\d+: "),
    _Verdict("types", "mypy", False, "Found ", rf"Found {_N} errors? in "),
    _Verdict("types", "mypy", True, "Success: ", r"Success: no issues found"),
    _Verdict("types", "pyright", False, " error", r"[1-9]\d* errors?, \d+ warnings?, "),
    _Verdict("types", "pyright", True, "0 errors, ", r"0 errors, \d+ warnings?, "),
    _Verdict("lint", "golangci-lint", False, " issues:", rf"{_N} issues:$"),
    _Verdict("lint", "golangci-lint", True, "0 issues.", r"0 issues\.$"),
    _Verdict("lint types", "", False, "Found ", r"Found [1-9]\d* (?:errors?\.$|diagnostics?$|errors? \(\d+ fixed, [1-9])"),
    _Verdict("lint types", "ruff", True, "All checks passed!", r"All checks passed!"),
    _Verdict("lint", "ruff", False, "Would reformat", r"Would reformat: "),
    _Verdict("lint", "biome", False, " were emitted", r"\S Some (?:errors|warnings) were emitted"),
    _Verdict("lint", "biome", True, "Checked ", rf"Checked {_N} files? in .*\.$"),
    _Verdict("lint", "eslint", False, " problem", rf"\u2716 {_N} problems? \([1-9]"),
    _Verdict("lint", "eslint", True, " problem", rf"\u2716 {_N} problems? \(0 errors"),
    _Verdict("lint", "prettier", False, "Code style", r"(?:\[warn\] )?Code style issues found"),
    _Verdict("lint", "prettier", True, "All matched", r"All matched files use Prettier"),
    _Verdict("lint", "rubocop", False, " inspected", rf"{_N} files? inspected, {_N} offenses? detected(?:$|, {_N} offenses? auto-?correctable)"),
    _Verdict("lint", "rubocop", True, " inspected", rf"{_N} files? inspected, no offenses"),
    _Verdict("lint", "phpstan", False, "[ERROR] Found", r"\[ERROR\] Found \d+ error"),
    _Verdict("lint", "phpstan", True, "[OK] No", r"\[OK\] No errors"),
    _Verdict("lint check", "pre-commit", False, "..Failed", r"\w.{0,100}\.\.Failed$"),
)  # fmt: skip
_FAILING_LINES = {
    "maven": "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0",
    "": "BUILD FAILED BUILD FAILURE",
    "cargo": "test result: FAILED. 0 passed; 1 failed;",
    "dotnet": "Failed!  - Failed: 1, Passed: 0, Skipped: 0, Total: 1",
}
# How task runners report a failed task. The group, if there is one, is the task's name.
_TASK_FAILURES = (
    _Format("mise", "ERROR task failed", r"\[([\w:.-]+)\] ERROR task failed"),
    _Format("bun", "error: script ", r'error: script "(.{1,80})" exited with code'),
    _Format("make", ": *** ", r"g?make: \*\*\* \[(?:.{1,80}: )?(.{1,80})\] Error"),
    _Format("just", "error: Recipe ", r"error: Recipe `(.{1,80})` failed"),
    _Format("npm", "Lifecycle script", r"npm (?:error|ERR!) Lifecycle script `(.{1,80})` failed"),
    _Format("task", "Failed to run task", r'task: Failed to run task "(.{1,80})"'),
    _Format("pnpm", "ELIFECYCLE", r"\W{0,2}ELIFECYCLE\W+(?:Command|Test) failed()"),
    _Format("turbo", "run failed: ", r"ERROR +run failed: command +exited()"),
    _Format("yarn", "error Command failed", r"error Command failed with exit code()"),
)
_TASK_FAILURE_SIGNS = Signs(*(each.sign for each in _TASK_FAILURES))


class Summary(NamedTuple):
    """The result that one run printed."""

    runner: str
    has_passed: bool
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    is_final: bool = False
    """Whether the runner prints it last, so that no failure can follow."""


def of_tests(output: str) -> list[Summary]:
    """The summaries with counts, in order; if there are none, what the other lines state."""
    found = [
        (match.start(), _counts(each.runner, match[1]))
        for each in compress(_SUMMARIES, _SUMMARY_SIGNS.each_in(output + "\n"))
        for match in _matches(each, output)
    ]
    counted = [summary for _, summary in sorted(found, key=lambda pair: pair[0]) if summary]
    stated = verdict("test", output)
    if not counted:
        summary = _of_test_lines(output, stated) or _of_unknown_runner(output)
        return [summary] if summary else []
    # A file that fails to load fails the run, though every test that is counted has passed.
    if stated and not stated.has_passed and all(each.has_passed for each in counted):
        counted[-1] = counted[-1]._replace(has_passed=False)
    # Maven's verdict on the whole build follows the summary of its last module.
    if stated and counted[-1].runner == "maven":
        counted[-1] = counted[-1]._replace(is_final=True)
    return counted


def combined(summaries: list[Summary]) -> Summary:
    """One summary for a run that printed several, as one for each package."""
    if len(summaries) == 1:
        return summaries[0]
    counts = zip(*((each.passed, each.failed, each.skipped) for each in summaries), strict=True)
    passed, failed, skipped = (None if None in column else sum(column) for column in counts)
    has_passed = all(each.has_passed for each in summaries)
    last = summaries[-1]
    return Summary(last.runner, has_passed, passed, failed, skipped, last.is_final)


def verdict(purpose: str, output: str) -> Summary | None:
    """What the output states about a run of this purpose. A failure outweighs a success."""
    found = None
    verdicts, signs = _verdicts_on(purpose)
    for each in compress(verdicts, signs.each_in(output)):
        if not (found and each.passed) and any(_matches(each, output)):
            found = Summary(each.tool, each.passed)
            if not each.passed:
                break
    return found


def failing_line(runner: str) -> str:
    """What a runner prints for a failure, in place of the line that it prints for a success."""
    return _FAILING_LINES.get(runner, "")


def failed_tasks(output: str) -> list[tuple[str, str]]:
    """Each task runner that reports a failure, with the task's name if it gives one."""
    return [
        (each.runner, match[2])
        for each in compress(_TASK_FAILURES, _TASK_FAILURE_SIGNS.each_in(output))
        for match in _matches(each, output)
    ]


@cache
def _verdicts_on(purpose: str) -> tuple[list[_Verdict], Signs]:
    verdicts = [each for each in _VERDICTS if purpose in each.purposes]
    return verdicts, Signs(*(each.sign for each in verdicts))


def _matches(row: _Format | _Verdict, output: str) -> Iterator[re.Match[str]]:
    """Try the row's pattern on the lines that have its sign. Group 1 leaves out their label."""
    pattern = _compiled(row.pattern)
    if isinstance(row, _Format) and row.is_sign_below:
        yield from pattern.finditer(output)
        return
    start = 0
    while (sign := output.find(row.sign, start)) >= 0:
        if match := pattern.match(output, output.rfind("\n", 0, sign) + 1):
            yield match
        start = output.find("\n", max(sign, match.end() - 1 if match else 0)) + 1
        if not start:
            return


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"{_LINE_START}({pattern})")


def _counts(runner: str, text: str) -> Summary | None:
    text = text.lower().replace("expected failures", "expected").replace("total tests", "total")
    if runner == "playwright":
        text = re.sub(r"\n {4}.*", "", text)
    is_labelled = runner in ("node", "maven", "dotnet") or text.startswith(("tests: ", "ran "))
    pairs = [(word, number) for number, word in re.findall(_COUNT, text)]
    if is_labelled and runner not in ("jest", "pest"):
        pairs = re.findall(_LABELLED_COUNT, text) + pairs[: runner == "unittest"]
    counts: Counter[str] = Counter()
    for word, number in pairs:
        if word in _COUNTED:
            counts[_COUNTED[word]] += int(number[:9])
    if runner == "ctest":
        counts["total"] = int(text.rpartition(" ")[2])
    if not counts or (runner == "pytest" and "total" in counts):
        return None
    failed, skipped, passed = counts["failed"], counts["skipped"], counts.get("passed")
    if passed is None and runner != "bun":
        passed = max(counts["total"] - failed - skipped, 0)
    has_passed = not failed and "\nfailed (" not in text
    return Summary(
        runner, has_passed, passed, failed, skipped, runner not in _SUMMARY_FOR_EACH_MODULE
    )


def _of_unknown_runner(output: str) -> Summary | None:
    """A line near the end that has only counts, such as `Results: 7 passed, 2 failed`."""
    tail = output[-2000:]
    if " pass" not in tail and " fail" not in tail:
        return None
    lines = re.findall(_PLAIN_COUNTS, tail)
    return _counts("", lines[-1]) if lines else None


def _of_test_lines(output: str, stated: Summary | None) -> Summary | None:
    """Count the lines that `go test -v` and TAP print for each test."""
    if stated and stated.runner == "go" and "--- PASS: " in output:
        passed, failed, skipped = (
            output.count(f"--- {word}: ") for word in ("PASS", "FAIL", "SKIP")
        )
        return stated._replace(passed=passed, failed=failed, skipped=skipped)
    if "1.." in output and (plans := re.findall(rf"(?m)^1\.\.({_N})$", output)):
        lines = re.findall(r"(?m)^(not )?ok \d+\b(.*)", output)
        if len(lines) == sum(map(int, plans)) > 0:
            failed = sum(bool(negation) and "# TODO" not in rest for negation, rest in lines)
            skipped = sum("# skip" in rest.lower() for _, rest in lines)
            return Summary("bats", not failed, len(lines) - failed - skipped, failed, skipped, True)
    return stated
