"""On each real CLI, a task joins hooks, log, wrapped calls and imports into one session."""

import shutil

import pytest

from tests.live.model.script import say, shell, together, write
from tests.live.test_hooks import rows, set_up
from tests.support import SCRIPTS

pytestmark = pytest.mark.live


def figures(agent):
    """By session: prompts, calls, errors and output tokens."""
    output = {row["id"]: row["out"] for row in rows(agent, "traces")}
    return {
        row["session"]: (row["prompts"], row["calls"], row["errors"], output[row["session"]])
        for row in rows(agent, "sessions")
    }


def test_a_task_counts_everything_once_with_its_logs_and_without_them(agent):
    set_up(agent)
    (agent.bin / "trace-exec").symlink_to(SCRIPTS / "trace-exec")
    agent.env["WAKELINE_SESSION_ID"] = "my-task"
    wrapped, twin = shell("trace-exec -- sh -c 'exit 3'"), shell("echo again")
    turns = [
        agent.model.on("First", wrapped, together(twin, twin), say("One.")),
        agent.model.on("Second", write("note.txt", "note\n"), twin, say("Two.")),
        agent.model.on("Third", twin, say("Three.")),
    ]
    first = agent.run("First")
    agent.run("Second", resume=first.session_id)
    agent.run("Third")
    output = sum(tokens.output for turn in turns for tokens in turn.request_tokens)
    expected = {"my-task": (3, 6, 1, output)}

    assert figures(agent) == expected
    (row,) = rows(agent, "sessions", "--session", first.session_id)
    assert (row["session"], row["sources"]) == ("my-task", "exec,hook,log")
    assert [row["status"] for row in rows(agent, "import-logs")] == ["imported"] * 2
    if agent.name == "copilot-cli":
        assert [row["status"] for row in rows(agent, "import-chronicle")] == ["imported"] * 2
    assert figures(agent) == expected
    shutil.rmtree(agent.cli.home)
    assert figures(agent) == expected
