import json

import pytest

from tests.builders import event
from tests.support import SHARED, needs_shared, write_lines

# Of the six pairs of a failure and a pass, four are in order and one is a tie.
RATES = {
    "bad-1": (0.3, "red"),
    "bad-2": (0.1, "yellow"),
    "good-1": (0.2, "yellow"),
    "good-2": (0.1, "yellow"),
    "good-3": (0, "ok"),
}


def row(session, value, verdict="info", check="rate", layer="signal"):
    return {"session": session, "layer": layer, "check": check, "verdict": verdict, "value": value}


ROWS = [row(session, *reading) for session, reading in RATES.items()]


def label(machine, sessions=RATES):
    lines = [f"{name}\t{'fail' if name.startswith('bad') else 'pass'}" for name in sessions]
    return write_lines(machine.checkout / "labels.tsv", ["session\toutcome", *lines])


def calibrate(machine, rows, *options, labelled=RATES):
    stdin = "".join(json.dumps(each) + "\n" for each in rows)
    return machine.run("trace-calibrate", *options, label(machine, labelled), stdin=stdin)


def test_a_signal_gets_its_auc_and_the_worth_of_each_threshold(machine):
    result = calibrate(machine, ROWS)
    (found,) = result.table
    assert (result.status, result.err) == (0, "")
    assert list(found)[:5] == ["check", "n", "auc", "low", "high"]
    assert float(found.pop("low")) < 0.75 < float(found.pop("high"))
    assert found == {
        "check": "rate",
        "n": "5",
        "auc": "0.75",
        "failed": "2",
        "yellow-precision": "0.5",
        "yellow-recall": "1",
        "red-precision": "1",
        "red-recall": "0.5",
        "layer": "signal",
    }


def test_a_rule_that_only_warns_has_no_precision_of_failing(machine):
    rows = [row("bad-1", 2, "warn"), row("bad-2", 0, "pass"), row("good-1", 0, "pass")]
    (found,) = calibrate(machine, rows, "--json").objects
    assert (found["yellow_precision"], found["yellow_recall"]) == (1, 0.5)
    assert (found["red_precision"], found["red_recall"]) == (None, 0)


def test_an_informational_row_has_no_threshold(machine):
    (found,) = calibrate(machine, [row("bad-1", 1), row("good-1", 2)]).table
    assert (found["auc"], found["yellow-recall"], found["red-recall"]) == ("0", "-", "-")


def test_an_unknown_value_is_not_zero(machine):
    rows = [*ROWS[:4], row("good-3", None, "skipped"), row("good-3", None, "pass", "verdict")]
    (found,) = calibrate(machine, rows).table
    assert (found["n"], found["auc"]) == ("4", "0.625")


def test_namesakes_in_two_layers_stay_apart(machine):
    rows = [*ROWS, row("bad-1", 0, layer="state"), row("good-1", 1, layer="state")]
    found = calibrate(machine, rows).table
    assert [(each["layer"], each["auc"]) for each in found] == [("signal", "0.75"), ("state", "0")]


def test_one_outcome_alone_has_no_auc(machine):
    result = calibrate(machine, ROWS[2:], labelled=list(RATES)[2:])
    (found,) = result.table
    assert [found[key] for key in ("n", "auc", "low", "high", "red-recall")] == ["3", *"----"]
    assert "every labelled session passed" in result.err


def test_what_has_no_partner_is_counted(machine):
    rows = [*ROWS, row("new-1", 9), row("new-2", 9)]
    result = calibrate(machine, rows, labelled=[*RATES, "bad-3"])
    assert (result.status, result.out) == (0, calibrate(machine, ROWS).out)
    assert result.err.splitlines() == [
        "trace-calibrate: sessions without a label: 2, such as new-1",
        "trace-calibrate: labels without a session: 1, such as bad-3",
    ]


def test_a_session_counts_once_and_by_its_later_row(machine):
    result = calibrate(machine, [row("bad-1", 0, "ok"), *ROWS, *ROWS])
    assert result.out == calibrate(machine, ROWS).out
    assert "scored twice, of which the later row counts: 1, such as bad-1" in result.err


def test_the_interval_depends_on_the_seed_and_not_on_the_order(machine):
    names = [f"{'bad' if number % 3 else 'good'}-{number}" for number in range(60)]
    rows = [row(name, number) for number, name in enumerate(names)]
    first = calibrate(machine, rows, labelled=names).out
    assert calibrate(machine, rows[::-1], labelled=names[::-1]).out == first
    assert calibrate(machine, rows, "--seed", "1", labelled=names).out != first


def test_damaged_scores_are_counted_and_the_rest_is_used(machine):
    damaged = [row("bad-1", "9"), row("bad-1", True), row("bad-1", float("nan")), {}, []]
    result = calibrate(machine, ROWS + damaged)
    assert result.out == calibrate(machine, ROWS).out
    assert "standard input: skipped 5 damaged lines" in result.err


def test_scores_that_powershell_saved_and_labels_from_a_pipe(machine):
    scores = machine.checkout / "scores.jsonl"
    scores.write_text("\r\n".join(map(json.dumps, ROWS)), encoding="utf-16")
    result = machine.run("trace-calibrate", "-", scores, stdin=label(machine).read_bytes())
    assert (result.status, result.out) == (0, calibrate(machine, ROWS).out)


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "message"),
    [
        (["labels.tsv"], "", 1, "no scores"),
        (["labels.tsv"], "session\tlayer\tcheck\n", 1, "score --all --json"),
        (["labels.tsv"], '{"session": "bad-1", "verdict": "pass"}', 1, "without --summary"),
        (["labels.tsv"], json.dumps(row("other", 1)), 1, "names none of the scored sessions"),
        (["absent.tsv"], "", 1, "absent.tsv: No such file"),
        (["."], "", 1, ".: neither a file nor a pipe"),
        (["labels.tsv", "absent"], "", 1, "absent: No such file"),
        (["--seed", "x", "labels.tsv"], "", 2, "--seed takes a whole number"),
        (["-"], "", 2, "cannot both be standard input"),
        ([], "", 2, "an argument is missing"),
    ],
)
def test_what_cannot_be_done_is_named(machine, arguments, stdin, status, message):
    label(machine)
    result = machine.run("trace-calibrate", *arguments, stdin=stdin)
    assert (result.status, result.out) == (status, "")
    assert message in result.err


def test_it_reads_what_score_prints(machine):
    outputs = {"bad-1": 900, "bad-2": 200, "good-1": 300, "good-2": 100}
    traces = [
        write_lines(machine.home / name, [event("model.request", 0, name, input=50, output=output)])
        for name, output in outputs.items()
    ]
    scores = machine.run("score", "--all", "--json", *traces).out
    found = machine.rows("trace-calibrate", label(machine, outputs), stdin=scores)
    aucs = {each["check"]: each["auc"] for each in found}
    assert (aucs["output_tokens"], aucs["peak_context"], aucs["risk"]) == (0.75, 0.5, 0.75)


@needs_shared
def test_the_published_figures_of_the_labelled_runs(machine):
    folder = SHARED / "labelled"
    scores = machine.run("score", "--all", "--json", *(folder / "runs").iterdir()).out
    found = machine.rows("trace-calibrate", folder / "labels.tsv", stdin=scores)
    aucs = {each["check"]: round(each["auc"], 2) for each in found if each["n"] == 261}
    published = {"output_tokens": 0.73, "peak_context": 0.73, "tool_error_rate": 0.58}
    assert published.items() <= aucs.items()
