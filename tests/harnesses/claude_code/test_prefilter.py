"""Skipping lines changes no count. The logs have the CLI's exact layout, which skipping needs."""

import itertools
import json
import string
import time
import tracemalloc
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import at, text, usage, use
from wakeline.harnesses.claude_code import prefilter, records
from wakeline.harnesses.logs import Detail
from wakeline.history.archive import Archive
from wakeline.history.choice import Window
from wakeline.reports.spending import Spending, Tally, sum_session
from wakeline.reports.usage import Figures, Usage
from wakeline.session.charges import QUARTER_S, Terms

WORDS = "words " * 80
THINKING = {"type": "thinking", "thinking": WORDS}
LAYOUTS = ["model last", "session first", "session last"]


class Log:
    """Each line comes ten minutes after the last."""

    def __init__(self, layout):
        self.session, self.cwd, self.branch, self.lines = "one", "/src/repo", "main", []
        self._layout = layout
        self._numbers = itertools.count(1)

    def add(self, **fields):
        number = next(self._numbers)
        own, parent = (str(uuid.UUID(int=each)) for each in (number, number - 1))
        place = {"cwd": self.cwd, "sessionId": self.session, "gitBranch": self.branch}
        record = {"parentUuid": parent, "isSidechain": False} | (
            {} if self._layout == "session last" else place
        )
        record |= fields | {"uuid": own, "timestamp": at(600 * number)} | place
        self.lines.append(json.dumps(record, separators=(",", ":")))

    def prompt(self):
        self.add(type="user", message={"role": "user", "content": WORDS})

    def note(self):
        self.add(type="progress", data={"type": "hook_progress", "command": WORDS})

    def result(self, call, **details):
        content = [{"tool_use_id": call, "type": "tool_result", "content": WORDS}]
        self.add(type="user", message={"role": "user", "content": content}, toolUseResult=details)

    def reply(self, request, *blocks, output=1, **counts):
        message = {"model": "m", "id": request, "type": "message", "role": "assistant"}
        if self._layout == "model last":
            message["model"] = message.pop("model")
        message |= {"content": blocks, "stop_reason": "end_turn"}
        message |= {"usage": usage(output=output, **counts)}
        self.add(message=message, requestId=f"req_{request}", type="assistant")

    def agent_step(self, request, fresh, **ids):
        """A sub-agent's request and the result of its call, as the parent's progress."""
        call = use("Read", file_path="a.py")
        reply = {"id": request, "content": [call], "usage": usage(fresh, output=5)}
        result = {"role": "user", "content": [{"tool_use_id": call["id"], "type": "tool_result"}]}
        for kind, message in ("assistant", reply), ("user", result):
            inner = {"type": kind, "timestamp": at(len(self.lines)), "message": message}
            inner |= ids if kind == "assistant" else {}
            data = {"message": inner, "agentId": "a"}
            self.add(type="progress", data=data, parentToolUseID="toolu_a")

    def turn(self, *parts):
        """One request of 100 output tokens, with a line for each block, or list of blocks."""
        request = f"msg_{len(self.lines)}"
        lines = [part if isinstance(part, list) else [part] for part in parts]
        for number, blocks in enumerate(lines, 1):
            self.reply(request, *blocks, output=100 if number == len(lines) else 1)
        for block in itertools.chain(*lines):
            if block["type"] == "tool_use":
                self.result(block["id"])

    def read(self, folder, analysis):
        (path := folder / "log.jsonl").write_text("\n".join(self.lines) + "\n")
        archive = Archive.of_files([str(path)])
        return archive.sessions(analysis), list(archive.problems.values())


@pytest.fixture(params=LAYOUTS)
def log(request):
    log = Log(request.param)
    log.prompt()
    log.turn(text("Hello"))
    return log


def figures(log, folder):
    [session], _ = log.read(folder, Usage(None))
    return Figures(*session.result)


@pytest.fixture
def decoded(log, monkeypatch):
    """The numbers of the lines that get decoded."""
    decode, numbers = records.DECODER.decode, []

    def spy(line):
        numbers.append([each.strip() for each in log.lines].index(line.decode().strip()))
        return decode(line)

    monkeypatch.setattr(records.DECODER, "decode", spy)
    return numbers


@pytest.mark.parametrize("line_end", ["", "\r"])
def test_only_the_last_line_of_a_response_is_decoded(log, tmp_path, decoded, line_end):
    log.prompt()
    log.turn(THINKING, text(WORDS), use("Grep", pattern="a"), use("Read", file_path="a.py"))
    log.note()
    log.turn(THINKING, text("Done"))
    log.lines = [line + line_end for line in log.lines]
    assert figures(log, tmp_path)[:3] == (3, 1, 300)
    assert decoded == [0, 1, 6, 11]


def test_results_between_the_calls_of_a_response_do_not_split_it(log, tmp_path, decoded):
    for call in "toolu_a", "toolu_b":
        log.reply("msg", use("Read", call, file_path="a.py"), output=30)
        log.result(call)
    log.turn(text("Done"))
    assert figures(log, tmp_path)[:3] == (3, 1, 230)
    assert decoded == [0, 1, 4, 6]


def test_the_results_of_a_sub_agent_with_the_apis_ids_are_not_decoded(log, tmp_path, decoded):
    log.reply("msg", use("Agent", "toolu_a", subagent_type="reviewer"))
    for number in 1, 2, 3:
        log.agent_step(f"msg_01{number}", 100 * number, requestId=f"req_{number}")
    log.result("toolu_a")
    log.turn(text("Done"))
    found = figures(log, tmp_path)
    assert (found.sub_reqs, found.sub_fresh, found.rev_peak) == (3, 600, 300)
    assert {4, 6}.isdisjoint(decoded)


@pytest.mark.parametrize("has_launch", [False, True])
@pytest.mark.parametrize("between", ["nothing", "a main request"])
@pytest.mark.parametrize("with_request_id", [None, 100, 200])
def test_results_tell_apart_a_sub_agents_responses_that_share_an_id(
    log, tmp_path, has_launch, between, with_request_id
):
    if has_launch:
        log.reply("msg", use("Agent", "toolu_a"))
    for fresh in 100, 200, 300:
        log.agent_step("relay", fresh, **{"requestId": "req_1"} if fresh == with_request_id else {})
        if between != "nothing":
            log.turn(text("Waiting"))
    found = figures(log, tmp_path)
    assert (found.sub_reqs, found.sub_fresh) == (3, 600)


@pytest.mark.parametrize("tool", ["Edit", "MultiEdit", "NotebookEdit", "Write"])
def test_an_edit_counts_when_its_response_goes_on(log, tmp_path, tool):
    log.turn(use("Task", subagent_type="reviewer"), text("Asked"))
    log.turn(use(tool, file_path="a.py"), use("Read", file_path="a.py"))
    log.turn(text("Done"))
    found = figures(log, tmp_path)
    assert (found.panel, found.edits) == (1, 1)


@pytest.mark.parametrize("first", [THINKING, text(WORDS), use("Read", file_path="a.py")])
def test_a_call_counts_from_the_middle_of_a_line_and_of_a_response(log, tmp_path, first):
    log.turn([first, use("Task", subagent_type="reviewer")], text("Asked"))
    log.turn([first, use("Edit", file_path="a.py"), text("Edited")], text("Done"))
    found = figures(log, tmp_path)
    assert (found.panel, found.edits) == (1, 1)


@pytest.mark.parametrize("detail", Detail)
def test_calls_of_two_tools_that_share_an_id_are_two(log, tmp_path, detail):
    log.turn(use("Read", "call_0"), use("Agent", "call_0", subagent_type="reviewer"))
    [session], _ = log.read(tmp_path, Usage(None, detail))
    assert Figures(*session.result).panel == 1


def test_every_line_after_a_damaged_one_is_decoded(log, tmp_path):
    log.prompt()
    log.result("toolu_a")
    log.turn(text("Done"))
    log.lines[2] = log.lines[2][:-40]
    log.lines[3] = log.lines[3].replace("words", '"', 1)
    assert log.read(tmp_path, Usage(None))[1] == ["skipped 2 damaged lines, the first at line 3"]


def test_a_bracket_in_the_directory(log, tmp_path):
    log.cwd = "/src/repo/app/[id]"
    log.turn(THINKING, use("Read", file_path="a.py"))
    log.turn(text(WORDS), text("Done"))
    assert figures(log, tmp_path)[:3] == (3, 1, 300)


def quarters(session, model=None):
    """The quarters of an hour in which the session made requests."""
    return [
        time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(quarter * QUARTER_S))
        for terms, packed in session.result
        if model in (None, Terms(*terms).model)
        for quarter, *_ in Tally(Window(), None).parts(Terms(*terms), packed)
    ]


def test_a_request_has_the_time_of_its_first_line(log, tmp_path):
    log.turn(THINKING, text(WORDS), text("Done"))
    [session], _ = log.read(tmp_path, Spending())
    assert quarters(session) == ["2026-03-01T10:15Z", "2026-03-01T10:30Z"]
    assert session.end == at(5 * 600)


@pytest.mark.parametrize(
    ("spoil", "problems"),
    [
        (lambda line: line[:-40], ["skipped 1 damaged line, at line 4"]),
        (lambda line: line.replace('_tokens":1', '_tokens":0'), []),
        (lambda line: line.replace('"usage"', '"other"'), []),
    ],
    ids=["cut off", "zeroed", "without usage"],
)
def test_the_first_line_counts_if_the_last_is_unusable(log, tmp_path, spoil, problems):
    log.reply("msg", THINKING, output=7)
    log.reply("msg", text("Done"))
    log.lines[-1] = spoil(log.lines[-1])
    assert (figures(log, tmp_path).out, log.read(tmp_path, Usage(None))[1]) == (107, problems)


def test_one_hour_cache_writes_stated_only_in_the_first_line_count(log, tmp_path):
    log.reply("msg", THINKING, written=9, cache_creation={"ephemeral_1h_input_tokens": 9})
    log.reply("msg", text("Done"), written=9)
    [session], _ = log.read(tmp_path, Spending())
    assert sum_session(session.result, None).figures["cache_write_1h"] == 9


def test_a_response_that_another_session_repeats_at_once(log, tmp_path):
    log.reply("msg", text(WORDS), output=7)
    log.session = "two"
    log.reply("msg", text(WORDS), output=7)
    log.turn(text("Done"))
    sessions, _ = log.read(tmp_path, Usage(None))
    assert {each.id: Figures(*each.result).out for each in sessions} == {"one": 107, "two": 100}


def test_a_side_chain_without_agent_ids_is_linked_by_parent_uuids(log, tmp_path):
    log.reply("msg", use("Task", subagent_type="Explore", prompt="Look"))
    log.reply("msg", use("Task", subagent_type="reviewer", prompt=WORDS))
    log.prompt()
    log.reply("side", THINKING, fresh=500)
    log.reply("side", text("Fine"), fresh=500)
    log.lines[-3:] = (line.replace('chain":false', 'chain":true') for line in log.lines[-3:])
    assert figures(log, tmp_path).rev_peak == 500


def test_a_launch_that_follows_prose_on_its_line_gets_its_result(log, tmp_path):
    log.reply("msg", text("Let me ask"), use("Agent", "toolu_a", subagent_type="reviewer"))
    log.result("toolu_a", agentId="a")
    log.turn(use("Edit", file_path="a.py"))
    log.reply("msg_of_agent", text("Fine"), fresh=500)
    log.lines[-1] = log.lines[-1].replace('"isSidechain":false', '"isSidechain":true,"agentId":"a"')
    found = figures(log, tmp_path)
    assert (found.panel, found.edits, found.rev_peak) == (1, 1, 500)


def test_an_edit_from_before_the_panel_does_not_count_when_it_is_repeated(log, tmp_path):
    log.turn(use("Edit", file_path="a.py"))
    log.turn(use("Agent", subagent_type="reviewer"))
    log.lines.append(log.lines[2])
    assert figures(log, tmp_path).edits == 0


def test_skippable_lines_still_set_the_start_and_end(log, tmp_path):
    log.note()
    log.session = "two"
    log.prompt()
    log.turn(text("Hello"))
    log.prompt()
    sessions, _ = log.read(tmp_path, Usage(None))
    spans = [(session.id, session.start, session.end) for session in sessions]
    assert spans == [("one", at(600), at(1800)), ("two", at(2400), at(3600))]


def test_a_replay_of_older_turns_moves_the_start(log, tmp_path):
    log.prompt()
    log.turn(text("Then"))
    log.lines[2:] = (line.replace("2026-03-01", "2026-02-01") for line in log.lines[2:])
    [session], _ = log.read(tmp_path, Usage(None))
    assert (session.start, session.end) == ("2026-02-01T10:30:00.000Z", at(1200))


def test_a_prompt_of_another_session_between_two_requests(log, tmp_path):
    log.session = "two"
    log.prompt()
    log.session = "one"
    log.turn(text("Done"))
    sessions, _ = log.read(tmp_path, Usage(None))
    assert [(each.id, each.start) for each in sessions] == [("one", at(600)), ("two", at(1800))]


def test_the_buffer_of_skipped_lines_is_bounded(log, tmp_path, monkeypatch):
    monkeypatch.setattr(prefilter, "_MAX_BUFFERED_BYTES", 1 << 20)
    for _ in range(20_000):
        log.note()
    log.turn(text("Done"))
    (path := tmp_path / "log.jsonl").write_text("\n".join(log.lines) + "\n")
    tracemalloc.start()
    try:
        [session] = Archive.of_files([str(path)]).sessions(Usage(None))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (Figures(*session.result).out, session.end) == (200, at(20_003 * 600))
    assert peak < path.stat().st_size / 2


def test_an_advisor_has_the_time_of_the_line_that_states_it(log, tmp_path):
    log.reply("msg", THINKING)
    log.reply("msg", text(WORDS))
    log.reply("msg", text("Done"), iterations=[usage(output=50, type="advisor_message", model="a")])
    [session], _ = log.read(tmp_path, Spending())
    assert quarters(session, model="a") == ["2026-03-01T10:45Z"]


@pytest.mark.parametrize("place", range(7))
def test_two_whole_records_on_one_line_both_count(log, tmp_path, place):
    log.prompt()
    log.turn(THINKING, use("Read", file_path="a.py"))
    log.turn(text("Done"))
    log.prompt()
    log.lines[place : place + 2] = ["".join(log.lines[place : place + 2])]
    [session], problems = log.read(tmp_path, Usage(None))
    assert (Figures(*session.result).out, session.end, problems) == (300, at(8 * 600), [])


def test_a_request_appended_to_half_a_first_line_is_reported(log, tmp_path):
    log.reply("msg", THINKING)
    log.reply("other", text("Lost"))
    log.reply("msg", text("Done"))
    log.lines[2:4] = [log.lines[2][:500] + log.lines[3]]
    assert log.read(tmp_path, Usage(None))[1] == ["skipped 1 damaged line, at line 3"]


@pytest.mark.parametrize("branch", ["main", "long" * 300], ids=["short tail", "long tail"])
def test_a_request_appended_to_half_a_result_is_reported(log, tmp_path, branch):
    log.result("toolu_a")
    log.branch = branch
    log.reply("msg", text("Done"))
    log.lines[-2:] = [log.lines[-2][:500] + log.lines[-1]]
    log.turn(text("Done"))
    assert log.read(tmp_path, Usage(None))[1] == ["skipped 1 damaged line, at line 3"]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_a_request_in_another_layout_counts_when_it_is_appended(log, tmp_path, separators):
    log.result("toolu_a")
    log.reply("appended", text("Appended"), output=100)
    appended = json.dumps(json.loads(log.lines.pop()), separators=separators, sort_keys=True)
    log.lines[-1] += appended
    log.turn(text("Done"))
    assert figures(log, tmp_path).out == 300


def test_a_line_that_is_cut_anywhere_loses_only_itself(log, tmp_path):
    log.add(type="progress", slug=WORDS[:200], data={}, more={"a": []})
    log.agent_step("msg_01a", 1)
    log.turn(text("Done"))
    *head, empty, _, result, done = log.lines
    for line in empty, result:
        for length in range(1, len(line)):
            log.lines = [*head, line[:length], done]
            assert figures(log, tmp_path).out == 200


@pytest.mark.parametrize("filler", ["", "\0" * 900], ids=["cut", "zeroed"])
def test_a_request_lost_in_a_crash_is_reported(log, tmp_path, filler):
    """The next prompt is appended to what is left, wherever that ends."""
    log.turn(text("Lost"))
    log.prompt()
    log.turn(text("Done"))
    first, hello, lost, prompt, done = log.lines
    for length in range(0 if filler else 1, len(lost)):
        log.lines = [first, hello, lost[:length] + filler + prompt, done]
        assert log.read(tmp_path, Usage(None))[1] == ["skipped 1 damaged line, at line 3"], length


def test_zeros_that_begin_in_a_result_are_reported(log, tmp_path):
    log.result("toolu_a")
    log.prompt()
    log.turn(text("Done"))
    log.lines[2:4] = [log.lines[2][:500] + "\0" * 4096 + log.lines[3]]
    assert log.read(tmp_path, Usage(None))[1] == ["skipped 1 damaged line, at line 3"]


def test_prompts_ahead_of_a_repeated_request_end_the_session(log, tmp_path):
    log.prompt()
    log.lines.append(log.lines[1])
    [session], _ = log.read(tmp_path, Usage(None))
    assert session.end == at(1800)


def test_no_character_in_a_branch_or_status_record_misleads_the_prefilter(log, tmp_path):
    opening = log.lines[0]
    for letter in string.printable:
        log.branch, log.lines = letter * 30, [opening]
        log.add(type="system", subtype="informational", note=letter * 200)
        log.add(type="attachment", attachment={letter: WORDS})
        log.turn(THINKING, text("Done"))
        assert figures(log, tmp_path)[:3] == (1, 1, 100), letter


BLOCKS = {
    "thinking": lambda: THINKING,
    "text": lambda: text(WORDS),
    "read": lambda: use("Read", file_path="a.py"),
    "edit": lambda: use("Edit", file_path="a.py"),
    "panel": lambda: use("Agent", subagent_type="reviewer"),
}
LINES = st.lists(st.sampled_from(list(BLOCKS)), min_size=1, max_size=2)
STEPS = st.sampled_from(["prompt", "note", "switch"]) | st.lists(LINES, min_size=1, max_size=4)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(steps=st.lists(STEPS, max_size=12), layout=st.sampled_from(LAYOUTS))
def test_every_level_of_detail_gives_the_same_sessions(tmp_path_factory, steps, layout):
    log, folder = Log(layout), tmp_path_factory.getbasetemp()
    log.turn(text("Hello"))
    for step in steps:
        if step == "switch":
            log.session += "+"
        elif isinstance(step, str):
            getattr(log, step)()
        else:
            log.turn(*([BLOCKS[name]() for name in line] for line in step))
    for analysis in Usage(None), Spending():
        levels = (each for each in Detail if each >= analysis.detail)
        first, *others = (log.read(folder, analysis._replace(detail=each)) for each in levels)
        assert others == [first] * len(others)
    outputs = (
        Figures(*each.result).out for each in log.read(folder, Usage(None))[0] if each.result
    )
    assert sum(outputs) == 100 * (1 + sum(isinstance(step, list) for step in steps))
