import pytest

from tests.harnesses.copilot_cli.builders import EventLog, counts, metrics
from tests.harnesses.reading import pick
from tests.support import write_lines


@pytest.fixture
def figures(machine):
    def of(log, keys):
        log.save(machine)
        (row,) = machine.rows("traces", "-A")
        return pick(row, keys)

    return of


def test_input_in_a_shutdown_record_includes_the_cache(figures):
    log = EventLog().say().shut_down(a=counts(71282, 9, read=70000, written=1278))
    assert figures(log, "in cache_read cache_write out peak") == [4, 70000, 1278, 9, None]


def test_a_lone_shutdown_record_is_a_session(machine):
    record = {"type": "session.shutdown", "data": {"modelMetrics": metrics(a=counts(10, 2, 4))}}
    write_lines(machine.home / ".copilot/session-state/lone/events.jsonl", [record])
    (row,) = machine.rows("traces", "-A")
    assert pick(row, "id reqs in out") == ["lone", None, 6, 2]


@pytest.mark.parametrize(
    "second",
    [
        {"a": counts(100, 35), "b": counts(200, 88)},
        {"a": counts(300, 123)},
        {"b": counts(200, 88)},
        {"a": counts(200, 88)},
    ],
    ids=["cumulative", "cumulative-one-model", "reset", "reset-and-larger"],
)
def test_shutdowns_after_a_resume_count_each_request_once(figures, second):
    log = EventLog().say(outputTokens=35).shut_down(a=counts(100, 35))
    log.add("session.resume").say(outputTokens=88).shut_down(**second)
    assert figures(log, "reqs in out partial") == [2, 300, 123, False]


def test_a_resume_that_does_nothing_adds_nothing(figures):
    log = EventLog().say(outputTokens=35).shut_down(a=counts(100, 35))
    log.add("session.resume").shut_down(a=counts(100, 35))
    assert figures(log, "in out") == [100, 35]


def test_without_a_shutdown_the_input_is_unknown(figures):
    assert figures(EventLog().say(outputTokens=40), "out in peak") == [40, None, None]


def test_a_run_that_never_shut_down_makes_the_input_a_lower_bound(figures):
    log = EventLog().say(outputTokens=35).shut_down(a=counts(100, 35))
    log.add("session.resume").say(outputTokens=40)
    assert figures(log, "in out partial") == [100, 75, True]


def test_usage_records_are_not_added_to_their_messages_or_the_shutdown(figures):
    log = EventLog().use(counts(100, 5, 60), apiCallId="x").say(apiCallId="x", outputTokens=5)
    log.say(apiCallId="y").use(counts(200, 7), apiCallId="y").shut_down(a=counts(300, 12, 60))
    assert figures(log, "reqs peak in cache_read out") == [2, 200, 240, 60, 12]


def test_a_provider_that_gives_every_response_one_id(figures):
    log = EventLog()
    for size in (100, 200):
        log.add("assistant.turn_start").use(counts(size, 5), apiCallId="x").say(apiCallId="x")
    assert figures(log, "reqs in") == [2, 300]


def test_a_session_resumed_by_a_version_with_usage_records(figures):
    log = EventLog().say(outputTokens=35).shut_down(a=counts(100, 35))
    log.add("session.resume").use(counts(200, 7)).say()
    assert figures(log, "reqs in out partial") == [2, 300, 42, False]


def test_the_chunks_of_a_response_are_one_request(figures):
    log = (
        EventLog().say(apiCallId="x", chunkIndex=0).say(apiCallId="x", chunkIndex=1, outputTokens=9)
    )
    assert figures(log.say(apiCallId="y", outputTokens=1), "reqs out") == [2, 10]


def test_a_record_that_was_written_twice_counts_once(figures):
    log = EventLog().use(counts(100, 5)).say()
    log.records += log.records[1:]
    assert figures(log, "reqs in") == [1, 100]


@pytest.mark.parametrize("has_usage_record", [False, True])
def test_a_compaction_is_a_side_request(figures, has_usage_record):
    log = EventLog().use(counts(100, 5)).say()
    if has_usage_record:
        log.use(counts(900, 50), interactionType="conversation-compaction")
    log.add("session.compaction_complete", compactionTokensUsed=counts(900, 50))
    assert figures(log, "reqs out aux_in aux_out") == [1, 5, 900, 50]


def with_reviewer():
    log = EventLog().start("launch", "task", agent_type="reviewer")
    log.records[1]["data"]["outputTokens"] = 10
    log.add("subagent.started", "helper", toolCallId="launch")
    return log.say(parentToolCallId="launch", outputTokens=3)


def test_a_shutdown_that_does_not_tell_agents_apart_leaves_the_input_with_the_main_one(figures):
    log = with_reviewer().shut_down(a=counts(500, 13))
    assert figures(log, "panel in out sub_reqs sub_in sub_out") == [1, 500, 10, 1, None, 3]


def test_a_shutdown_that_tells_agents_apart(figures):
    agents = {"main": counts(400, 10), "helper": counts(100, 3)}
    log = with_reviewer().shut_down(a=counts(500, 13))
    log.records[-1]["data"]["agentMetrics"] = {
        name: {"modelMetrics": metrics(a=used)} for name, used in agents.items()
    }
    assert figures(log, "in out sub_in sub_out") == [400, 10, 100, 3]


PARENT = "0b5c1e52-7a43-4c58-9d0e-3f6a2b8c7d14"
FORK = "f" + PARENT[1:]


def fork_of(parent):
    fork = EventLog(FORK)
    fork.records += parent.records[1:]
    notice = f'Forked from "Fix (it)" ({PARENT}) as "Fix (fork)" ({FORK}).'
    return fork.add("session.info", infoType="fork", message=notice)


@pytest.mark.parametrize("used", [counts(300, 123), counts(200, 88)], ids=["inherited", "fresh"])
def test_a_fork_counts_only_what_it_added_to_its_parents_totals(figures, used):
    parent = EventLog(PARENT).say(outputTokens=35).shut_down(a=counts(100, 35))
    fork = fork_of(parent).say(outputTokens=88).shut_down(a=used)
    assert figures(fork, "parent reqs in out partial") == [PARENT, 1, 200, 88, False]


def test_a_fork_counts_only_its_own_usage_records(figures):
    parent = EventLog(PARENT).use(counts(100, 35)).say()
    fork = fork_of(parent).use(counts(200, 88)).say().shut_down(a=counts(300, 123))
    assert figures(fork, "reqs in out") == [1, 200, 88]


def test_the_parent_of_a_fork_keeps_what_came_before(figures):
    notice = f'Forked this session into "Forked from x" ({FORK}).'
    parent = (
        EventLog(PARENT).say(outputTokens=35).add("session.info", infoType="fork", message=notice)
    )
    assert figures(parent, "parent out") == [None, 35]


def test_a_sum_stays_within_what_a_trace_may_hold(figures):
    log = EventLog().say().shut_down(a=counts(1, 10**15), b=counts(1, 10**15))
    assert figures(log, "in out") == [2, 10**15]
