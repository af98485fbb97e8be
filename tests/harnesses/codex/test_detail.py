"""The levels of detail that skip lines give the same figures as those that decode them all."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harnesses.codex.builders import PATCH, Rollout, exited, running, spawned_by
from tests.harnesses.reading import read
from tests.support import write_lines
from wakeline.harnesses.codex import records
from wakeline.harnesses.logs import Detail
from wakeline.reports.usage import Usage

SHELL_PATCH = f"cd src && apply_patch <<EOF\n{PATCH}\nEOF"
EDIT = f"await tools.apply_patch({json.dumps(PATCH)});"
CHANGES = {"/r/a.py": {}}


def patch(rollout, call):
    return rollout.item("custom_tool_call", call_id=call, name="apply_patch", input=PATCH)


def spawn(rollout, call):
    return rollout.call(call, "spawn_agent", agent_type="reviewer")


def reasoning_with_sorted_keys(rollout):
    rollout.item("reasoning").records[-1]["payload"] = {"id": "rs_1", "type": "reasoning"}


STEPS = [
    lambda r, call: r.prompt(),
    lambda r, call: r.message("user", "Only this form"),
    lambda r, call: r.message("developer", "Rules"),
    lambda r, call: r.item("reasoning"),
    lambda r, call: reasoning_with_sorted_keys(r),
    lambda r, call: r.reply("Gist"),
    lambda r, call: r.event("agent_message", message="Gist"),
    lambda r, call: r.spend(len(r.records)),
    lambda r, call: r.spend(7).counters(r.total, 7).event("token_count", info=None),
    lambda r, call: r.add("token_usage_record", response_id=call, usage={"input_tokens": 9}).spend(
        9
    ),
    lambda r, call: r.add("turn_context", model=call),
    lambda r, call: r.add("compacted", message="So: Gist"),
    lambda r, call: r.event("task_complete").event("task_started"),
    lambda r, call: r.event("turn_aborted"),
    lambda r, call: r.call(call, cmd="ls").ran(call, "ls").output(call, exited(0)),
    lambda r, call: r.call(call, cmd="make").output(call, running(7)),
    lambda r, call: r.call(call, cmd=SHELL_PATCH).output(call, exited(0)),
    lambda r, call: r.event("exec_command_end", call_id=call, command=["sh", "-c", SHELL_PATCH]),
    lambda r, call: patch(r, call).event("patch_apply_end", call_id=call, changes=CHANGES),
    lambda r, call: spawn(patch(r, call), "s" + call).event(
        "patch_apply_end", call_id=call, changes=CHANGES
    ),
    lambda r, call: spawn(r, call).output(call, '{"agent_id":"child"}'),
    lambda r, call: r.script(call, EDIT).script_ended(call),
    lambda r, call: r.script(call, 'tools.exec_command({cmd: "ls"})').script_ended(call),
]
steps = st.lists(st.sampled_from(range(len(STEPS))), max_size=25)


def after_head(rollout):
    """The first records of a rollout are always decoded."""
    for _ in range(9):
        rollout.event("task_started")
    return rollout


def summary(events, detail):
    tally = Usage("/r").begin("main")
    for event in events[:-1]:
        if event.name != "log.last_record":
            tally.see(event)
    needed = {"model.request", "prompt.submitted", "agent.start", "agent.end"}
    found = [(event.ts, event.name, event.attrs) for event in events if event.name in needed]
    edits = sum(e.name == "tool.pre" and e.attrs["kind"] == "edit" for e in events)
    return tally.result(), sorted(found, key=repr), events[-1].ts, detail > Detail.COUNTS and edits


@settings(
    derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
@given(steps, steps)
def test_every_level_gives_the_same_usage(machine, main_steps, child_steps):
    child = after_head(Rollout("child", 500, cwd="/r", source=spawned_by("main")))
    for rollout, numbers in (
        (child, child_steps),
        (after_head(Rollout(cwd="/r").prompt()), main_steps),
    ):
        for position, number in enumerate(numbers):
            STEPS[number](rollout, f"{rollout.thread}{position}")
        path = rollout.save(machine)
    whole, _ = read("codex", path)
    for detail in Detail.COUNTS, Detail.USAGE, Detail.OUTCOMES:
        events, problems = read("codex", path, detail)
        assert not problems
        assert summary(events, detail) == summary(whole, detail)


def test_only_the_counters_and_the_last_line_are_decoded(machine, monkeypatch):
    rollout = after_head(Rollout())
    for call in "ab":
        rollout.item("reasoning").reply().call(call, cmd="ls").output(call, exited(0)).spend(5)
    path, decoded, decode = rollout.reply().save(machine), [], records._DECODER.decode
    monkeypatch.setattr(records._DECODER, "decode", lambda x: decoded.append(x) or decode(x))
    read("codex", path, Detail.COUNTS)
    kinds = [json.loads(line)["payload"].get("type") for line in decoded]
    assert [kind for kind in kinds[1:] if kind != "task_started"] == [
        *["token_count"] * 2,
        "message",
    ]


@pytest.mark.parametrize("note", ["", "long" * 1000], ids=["short", "long"])
def test_a_request_that_follows_half_a_line_is_reported_as_damaged(tmp_path, note):
    *head, output, counters = after_head(Rollout()).output("c", "long").spend(5).records
    counters["payload"]["note"] = note
    torn = json.dumps(output, separators=",:")[:-5] + json.dumps(counters, separators=",:")
    path = write_lines(tmp_path / "log.jsonl", [*head, torn, output])
    (problem,) = read("codex", path, Detail.COUNTS)[1].values()
    assert problem == f"skipped 1 damaged line, at line {len(head) + 1}"
