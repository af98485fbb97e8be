"""What the reader may leave out at Detail.EFFECTS, and what it must keep."""

import pytest

from tests.builders import Transcript
from tests.harnesses.reading import SURROGATE, read
from wakeline.harnesses.logs import Detail

LEVELS = [Detail.EFFECTS, Detail.EVERYTHING]


def results(log, tmp_path, detail):
    events, problems = read("claude-code", log.write(tmp_path / "log.jsonl"), detail)
    assert not problems
    return [event.attrs for event in events if event.name == "tool.post"]


@pytest.mark.parametrize(
    ("tool", "error", "is_kept"),
    [
        ("Read", False, False),
        ("Grep", False, False),
        ("WebFetch", False, False),
        ("Read", True, True),
        ("Bash", False, True),
        ("Write", False, True),
        ("AskUserQuestion", False, True),
        ("mcp__ci__run_tests", False, True),
    ],
)
def test_only_what_a_call_looked_at_is_left_out(tmp_path, tool, error, is_kept):
    log = Transcript()
    log.call(tool, "printed", error)
    (fewer,), (whole,) = (results(log, tmp_path, detail) for detail in LEVELS)
    assert fewer.get("output") == ("printed" if is_kept else None)
    assert whole["output"] == "printed"


@pytest.mark.parametrize("detail", LEVELS)
@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ({"a": 1, "b": [{"c": 2, "d": 3}]}, {"b": [{"d": 3, "c": 2}], "a": 1}, True),
        ({"a": 1, "description": "x", "all": False}, {"a": 1, "timeout": 5}, True),
        ({"a": SURROGATE}, {"a": SURROGATE}, True),
        ({"a": SURROGATE}, {"a": "?"}, False),
        ({"a": 1}, {"a": "1"}, False),
        ({"a": [1, 2]}, {"a": [2, 1]}, False),
        ({"description": "x"}, {"description": "y"}, False),
        ({"a": "x" * 9999 + "y"}, {"a": "x" * 9999 + "z"}, False),
    ],
)
def test_the_same_calls_have_the_same_fingerprint(tmp_path, detail, one, other, is_same):
    log = Transcript()
    for tool, arguments in ("mcp__a", one), ("mcp__a", other), ("mcp__b", one):
        log.call(tool, **arguments)
    first, second, of_other_tool = (each["fingerprint"] for each in results(log, tmp_path, detail))
    assert (first == second) == is_same
    assert first != of_other_tool
