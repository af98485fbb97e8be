"""Trajectories that other programs wrote."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.export.sessions import eventful, export
from tests.support import Machine, write_lines
from wakeline.export import atif, masked
from wakeline.export.html import overview, report
from wakeline.export.otlp import as_json, as_protobuf, spans
from wakeline.export.summary import SummaryAnalysis
from wakeline.history.archive import Archive
from wakeline.reports.account.reports import report_of
from wakeline.rules.scorer import Scoring
from wakeline.rules.settings import Settings
from wakeline.trace import telemetry
from wakeline.trace.masking import Masker


def document(*steps, name="some-agent", **more):
    numbered = [{"step_id": number} | each for number, each in enumerate(steps, 1)]
    head = {"schema_version": "ATIF-v1.6", "session_id": "run-1"}
    return head | {"agent": {"name": name, "version": "1"}, "steps": numbered} | more


def user(message, **more):
    return {"source": "user", "message": message, **more}


def agent(message="", prompt=None, output=1, **more):
    step = {"source": "agent", "message": message}
    if prompt is not None:
        step["metrics"] = {"prompt_tokens": prompt, "completion_tokens": output}
    return step | more


def acting(content, tool="bash", arguments=None, **result):
    call = {
        "tool_call_id": "c",
        "function_name": tool,
        "arguments": arguments or {"command": "make"},
    }
    results = [{"source_call_id": "c", "content": content, **result}]
    return agent(tool_calls=[call], observation={"results": results})


def save(machine, trajectory, name="trajectory.json"):
    (path := machine.home / "runs" / name).parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(trajectory, indent=2))
    return path


def read(machine, trajectory, name):
    """The attributes of the events of one name."""
    archive = Archive.of_files([str(save(machine, trajectory))])
    events = list(archive.events(archive.sessions(analysis())))
    assert not archive.problems
    return [event.attrs for event in events if event.name == name]


def analysis():
    scoring = Scoring(Settings(), None)
    return SummaryAnalysis(scoring, Masker(telemetry.Settings()))


def figures(machine, *trajectories):
    for number, each in enumerate(trajectories):
        save(machine, each, f"trajectory-{number}.json")
    [row] = machine.rows("traces", "-A", "--root", machine.home / "runs")
    return row


@pytest.mark.parametrize(
    ("metrics", "counts"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 5}, {"input": 100, "output": 5}),
        ({"prompt_tokens": 100.0, "cached_tokens": "60"}, {"input": 40, "cache_read": 60}),
        (
            {"prompt_tokens": 100, "cached_tokens": 60, "extra": {"cache_write_tokens": 30}},
            {"input": 10, "cache_read": 60, "cache_write": 30},
        ),
        (
            {"prompt_tokens": 62, "cached_tokens": 60, "extra": {"cache_write_tokens": 30}},
            {"input": 2, "cache_read": 60, "cache_write": 30},
        ),
    ],
)
def test_the_cache_is_taken_out_of_the_prompt(machine, metrics, counts):
    [request] = read(machine, document(agent(metrics=metrics)), "model.request")
    del request["request_id"]
    assert request == counts


@pytest.mark.parametrize(
    ("name", "step", "outcome"),
    [
        ("any", acting("", extra={"exit_code": 2}), "error"),
        ("any", acting("", arguments={"command": "grep x y"}, extra={"exit_code": 1}), "ok"),
        ("any", acting("", extra={"exit_code": "-9"}), "error"),
        ("any", acting("", extra={"exit_code": 0.0}), "ok"),
        ("any", acting("", extra={"is_error": True}), "error"),
        ("any", acting("", extra={"status": "success"}), "ok"),
        ("any", acting("<returncode>1</returncode>\n<output></output>"), "error"),
        ("any", acting('{\n  "returncode": 0,\n  "output": "Exit code 1"}'), "ok"),
        ("any", acting("oops\n[Command finished with exit code 2]"), "error"),
        ("any", acting("the log says <returncode>1</returncode>"), None),
        ("any", acting("Exit code 1 means failure", tool="read_file"), None),
        ("codex", acting("Process exited with code 3\nOutput:\n", tool="exec_command"), "error"),
        ("claude-code", acting("User rejected", extra={"tool_result_is_error": True}), "refused"),
        ("claude-code", acting("User rejected"), "ok"),
    ],
)
def test_outcomes(machine, name, step, outcome):
    [result] = read(machine, document(step, name=name), "tool.post")
    assert result.get("outcome") == outcome


def test_where_only_failures_are_marked_the_rest_succeeded(machine):
    steps = acting("a"), acting("b", extra={"is_error": True}), acting("c")
    results = read(machine, document(*steps), "tool.post")
    assert [each["outcome"] for each in results] == ["ok", "error", "ok"]


def test_checks_are_skipped_where_a_trajectory_lacks_their_data(machine):
    step = acting("output") | {"timestamp": "2026-03-01T10:00:00Z"}
    rows = machine.rows("score", save(machine, document(user("Go"), step)))
    verdicts = {row["check"]: row["verdict"] for row in rows}
    for check in "tool_error_rate", "tool_latency", "refusal-not-retried":
        assert verdicts[check] == "skipped"


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("bash_command", {"keystrokes": "ls -l\n"}, {"kind": "shell", "command": "ls -l"}),
        ("shell", {"command": ["bash", "-lc", "ls -l"]}, {"kind": "shell", "command": "ls -l"}),
        ("str_replace_editor", {"command": "view", "path": "a"}, {"kind": "read", "paths": ["a"]}),
        ("str_replace_editor", {"command": "create", "path": "a"}, {"kind": "edit"}),
        ("apply_patch", {"input": "*** Add File: a.py\n+x"}, {"kind": "edit", "paths": ["a.py"]}),
        ("finish", {"command": "x"}, {"kind": "other"}),
    ],
)
def test_kinds(machine, tool, arguments, expected):
    [call] = read(machine, document(acting("", tool, arguments)), "tool.pre")
    assert call.items() >= expected.items()


def test_a_fenced_block_is_a_call_only_if_something_answered_it(machine):
    answer = {"results": [{"content": "<returncode>1</returncode>"}]}
    steps = agent("Try:\n```bash\npytest\n```", observation=answer), agent("```bash\nls\n```")
    [result] = read(machine, document(*steps), "tool.post")
    assert (result["command"], result["outcome"]) == ("pytest", "error")


def test_one_result_for_several_calls_belongs_to_the_last(machine):
    calls = [
        {"tool_call_id": keys, "function_name": "bash_command", "arguments": {"keystrokes": keys}}
        for keys in ("cd", "ls")
    ]
    step = agent(tool_calls=calls, observation={"results": [{"content": "screen"}]})
    assert [each["command"] for each in read(machine, document(step), "tool.post")] == ["ls"]


def test_subagents_count_separately_and_their_instructions_are_not_prompts(machine):
    launch = acting("", "Task", subagent_trajectory_ref=[{"trajectory_id": "sub"}])
    embedded = document(user("Brief"), agent(prompt=30, output=3), trajectory_id="sub")
    inline = agent(prompt=50, output=5, extra={"is_sidechain": True})
    steps = user("Go"), agent(prompt=100, output=10), launch, inline
    trajectory = document(*steps, subagent_trajectories=[embedded])
    row = figures(machine, trajectory)
    assert (row["reqs"], row["out"], row["sub_in"], row["sub_out"]) == (1, 10, 80, 8)
    assert read(machine, trajectory, "prompt.submitted") == [{"text": "Go"}]
    assert read(machine, trajectory, "agent.start")[0]["call_id"] == "c"


def test_context_that_a_harness_injects_is_no_prompt(machine):
    steps = user("<environment_context>\n</environment_context>"), user("<task>Go</task>")
    assert read(machine, document(*steps), "prompt.submitted") == [{"text": "<task>Go</task>"}]


def test_a_continued_run_counts_each_step_once(machine):
    first = agent("a", prompt=100, output=10)
    continued = document(first | {"is_copied_context": True}, agent("b", prompt=120, output=20))
    row = figures(machine, document(user("Go"), first), continued)
    assert (row["reqs"], row["out"]) == (2, 30)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([agent("a"), agent("b")], (2, None, 900, 90)),
        ([agent(prompt=400, output=40)], (1, 400, 900, 90)),
        (
            [agent(prompt=100, output=10), agent(prompt=800, output=80, llm_call_count=4)],
            (5, 100, 900, 90),
        ),
    ],
)
def test_totals_count_but_are_no_context_size(machine, steps, expected):
    totals = {"total_prompt_tokens": 900, "total_completion_tokens": 90}
    row = figures(machine, document(*steps, final_metrics=totals))
    assert (row["reqs"], row["peak"], row["in"], row["out"]) == expected


def test_runs_without_an_id_stay_apart(machine):
    paths = [save(machine, document(user(name), session_id=None), name) for name in "ab"]
    assert len(machine.rows("score", "--summary", *paths)) == 2


def test_a_damaged_part_does_not_lose_the_rest(machine):
    trajectory = document(agent(prompt=10), agent(prompt=-1), {"source": 7}, agent(prompt=30))
    path = write_lines(machine.home / "runs.jsonl", ["{broken", trajectory])
    result = machine.run("trace-events", "--json", "--strict", path)
    assert [each["attrs"].get("input") for each in result.objects] == [None, 10, 30]
    assert result.status == 1
    cause = "skipped 1 damaged line, at line 1; skipped 2 damaged steps"
    assert result.err == f"trace-events: {path}: {cause}\n"


def test_damage_is_named_once_though_the_file_is_read_twice(machine):
    path = save(machine, document(user("Go"), agent(prompt="many")))
    assert (
        machine.run("trace-events", path).err == f"trace-events: {path}: skipped 1 damaged step\n"
    )


def test_another_major_version_is_named(machine):
    result = machine.run("score", save(machine, document(user("Go"), schema_version="ATIF-v2.0")))
    assert result.status == 1
    assert "a trajectory of ATIF-v2.0" in result.err


ODD_VALUES = st.sampled_from(
    [
        *(None, True, -1, 0, 2**70, 1e308, 0.5, [], [None], [[]], [{}], {}, {"x": []}),
        *("", "x", "\ud800", "²", "0001-01-01", "9999-12-31T23:59:59"),
        *("agent", "tool.post", "trace.source", "usage.total"),
    ]
)


def places_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    machine = Machine.under(tmp_path_factory.mktemp("atif"))
    launch = acting("", "Task", subagent_trajectory_ref=[{"trajectory_id": "sub"}])
    foreign = document(
        user([{"type": "text", "text": "Go"}], timestamp="2026-03-01T10:00:00Z"),
        acting("no", extra={"exit_code": 1}) | agent("a", 5, llm_call_count=1, model_name="m"),
        launch,
        subagent_trajectories=[document(agent(prompt=3), trajectory_id="sub")],
        final_metrics={"total_prompt_tokens": 90},
    )
    return machine, [json.dumps(foreign), export(machine, "atif", eventful())]


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(data=st.data())
def test_no_value_in_any_field_breaks_reading_scoring_or_exporting(samples, data):
    machine, texts = samples
    trajectory = json.loads(data.draw(st.sampled_from(texts)))
    places = list(places_in(trajectory))
    for place in data.draw(st.lists(st.integers(0, len(places) - 1), min_size=1, max_size=20)):
        holder, key = places[place]
        holder[key] = copy.deepcopy(data.draw(ODD_VALUES))

    archive = Archive.of_files([str(save(machine, trajectory))])
    sessions = archive.sessions(analysis())
    assert sessions or archive.problems
    for session in sessions:
        masker, summary = Masker(telemetry.Settings()), session.result
        built = masked.with_changes(session.id, archive.events([session]), masker, None)
        assert atif.trajectory(session, built)["steps"]
        head = report_of(session, summary.account, None, masker)
        for page in report.page(head, built, summary), overview.page([(head, summary)]):
            assert b"".join(page).endswith(b"</html>")
        trace = spans.trace(session, built, summary.card, {})
        assert all(b"".join(each.encode([trace])) for each in (as_json, as_protobuf))


@pytest.mark.parametrize(("second", "model"), [("small", "small"), ("large", None)])
def test_totals_belong_to_the_only_model_that_was_used(machine, second, model):
    steps = agent("One", model_name="small"), agent("Two", model_name=second)
    totals = {"total_prompt_tokens": 900, "total_completion_tokens": 40}
    [total] = read(machine, document(*steps, final_metrics=totals), "usage.total")
    assert (total.get("model"), total["input"], total["output"]) == (model, 900, 40)


@pytest.mark.parametrize("break_before", ['"steps"', '{"step_id"', '"schema_version"'])
def test_a_document_may_be_broken_into_lines_anywhere(machine, break_before):
    text = json.dumps(document(user("Go"), agent("Done", 100, 5)))
    (path := machine.home / "by-hand.json").write_text(
        text.replace(break_before, "\n" + break_before)
    )
    assert machine.rows("score", "--summary", path)[0]["session"] == "run-1"


@pytest.mark.parametrize("outcome", [{}, ["error"], 7])
def test_an_exported_result_with_an_odd_outcome_has_none(machine, outcome):
    stated = {"event": "tool.post", "attrs": {"call_id": "c", "outcome": outcome}}
    trajectory = document(acting("no", extra={"wakeline": [stated]}), agent("Done.", prompt=5))
    [result] = read(machine, trajectory, "tool.post")
    assert result == {"call_id": "c", "input": {"command": "make"}, "output": "no"}


def test_a_sum_stays_within_what_a_trace_may_hold(machine):
    steps = [agent(prompt=10**15, llm_call_count=2)] * 2
    assert read(machine, document(*steps), "usage.total") == [{"input": 10**15, "output": 2}]
