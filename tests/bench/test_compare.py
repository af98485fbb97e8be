"""Two labels, side by side."""

import pytest

from wakeline.bench.compare import wilson

EXPECTING = 'turns = "Go"\nexpect.reply_contains = "ok"'


def compare(bench, *labels):
    return bench.machine.run("trace-bench", "compare", *labels)


@pytest.mark.parametrize(
    ("before", "after", "change", "status"),
    [
        ("echo ok", "echo no", "regressed", 2),
        ("echo no", "echo ok", "fixed", 0),
        ("echo no", "echo no", "fails", 0),
        ("echo ok", "exit 1", "unknown", 1),
    ],
)
def test_only_a_scenario_that_passed_before_can_regress(bench, before, after, change, status):
    bench.scenario(EXPECTING)
    bench.run(before, "--label=v1.0")
    bench.run(after, "--label=v2.0")

    result = compare(bench, "v1.0", "v2.0")

    assert (result.table[0]["change"], result.status) == (change, status)


def test_a_label_pools_its_valid_runs(bench):
    bench.scenario(EXPECTING)
    for agent in "echo ok", "echo no", "exit 1":
        bench.run(agent, "--label=old")
    bench.scenario(EXPECTING, "extra")
    bench.run("echo ok", "--label=new")

    assert compare(bench, "old", "new").out.splitlines()[1:] == [
        "extra\t0\t-\t-\t-\t1\t1\t0.2065\t1\tadded",
        "task\t2\t0.5\t0.0945\t0.9055\t1\t1\t0.2065\t1\tfixed",
    ]


def test_an_unknown_label_and_a_damaged_score_are_named(bench):
    bench.run("true", "--label=old")
    assert "new: no run has this label; the labels are old" in compare(bench, "old", "new").err
    (bench.runs.folder / "cut.score.json").write_text("{")

    result = compare(bench, "old", "old")

    assert (result.status, result.table[0]["change"]) == (1, "passes")
    assert "cut.score.json" in result.err


@pytest.mark.parametrize(("passed", "runs"), [(1, 2), (7, 10), (81, 263), (0, 20), (20, 20)])
def test_the_ends_of_an_interval_lie_196_standard_errors_from_the_rate(passed, runs):
    low, high = wilson(passed, runs)

    assert (low == 0, high == 1) == (passed == 0, passed == runs)
    for end in {low, high} - {0, 1}:
        error = (end * (1 - end) / runs) ** 0.5
        assert abs(passed / runs - end) / error == pytest.approx(1.96, abs=0.005)
