"""The rig drives each real CLI as it says it does."""

import json

import pytest

from tests.live.model.script import http_error, say, shell, together, write
from tests.live.process import DeadlineError

pytestmark = pytest.mark.live

_COMMAND_HOOK = [{"hooks": [{"type": "command", "command": "note-hook"}]}]
PROJECT_HOOKS = {
    "claude-code": (".claude/settings.json", json.dumps({"hooks": {"PreToolUse": _COMMAND_HOOK}})),
    "codex": (".codex/hooks.json", json.dumps({"hooks": {"PreToolUse": _COMMAND_HOOK}})),
    "gemini-cli": (".gemini/settings.json", json.dumps({"hooks": {"BeforeTool": _COMMAND_HOOK}})),
    "copilot-cli": (
        ".github/hooks/note.json",
        '{"version": 1, "hooks": {"PreToolUse": [{"type": "command", "bash": "note-hook"}]}}',
    ),
    "mistral-vibe": (
        ".vibe/hooks.toml",
        '[[hooks]]\nname = "note"\ntype = "pre_tool"\ncommand = "note-hook"\n',
    ),
}


def add_program(agent, name, line):
    (agent.bin / name).write_text(f"#!/bin/sh\n{line}\n")
    (agent.bin / name).chmod(0o755)


def add_project_hook(agent):
    """Give a function that lists the session id of each tool call that the hook has seen."""
    notes = agent.home / "notes"
    notes.mkdir()
    add_program(agent, "note-hook", f"cat >'{notes}'/$$")
    path, text = PROJECT_HOOKS[agent.name]
    (agent.repo / path).parent.mkdir(parents=True)
    (agent.repo / path).write_text(text)
    return lambda: [json.loads(note.read_bytes())["session_id"] for note in notes.iterdir()]


def texts(exchange, role):
    return "\n".join(m.text for m in exchange.request.messages if m.role == role)


def test_scripted_calls_really_run_and_the_reply_comes_back(agent):
    add_program(agent, "show", 'echo "$1"')
    turn = agent.model.on(
        "Do the sums",
        shell("show product=$((6 * 7)) | tee product.txt"),
        write("note.txt", "première\nsecond\n"),
        together(say("Two at once."), shell("touch left"), shell("touch right")),
        say("Voilà, done."),
    )

    result = agent.run("Do the sums")

    assert (result.returncode, result.reply) == (0, "Voilà, done."), result
    assert (agent.repo / "product.txt").read_text() == "product=42\n"
    assert (agent.repo / "note.txt").read_text("utf-8") == "première\nsecond\n"
    assert (agent.repo / "left").exists()
    assert (agent.repo / "right").exists()
    first, second, *_ = agent.model.requests
    assert agent.cli.shell_call("true").name in first.request.tools
    assert "product=42" in texts(second, "tool")
    assert [exchange.response.tokens for exchange in agent.model.requests] == turn.request_tokens
    assert agent.model.unscripted == []


def test_trusted_hooks_fire_in_a_new_and_in_a_resumed_turn(agent):
    hook_sessions = add_project_hook(agent)
    agent.trust()
    agent.model.on("First task", shell("touch one"), say("First done."))
    agent.model.on("Second task", shell("touch two"), say("Second done."))

    first = agent.run("First task")
    second = agent.run("Second task", resume=first.session_id)

    assert (first.reply, second.reply) == ("First done.", "Second done."), (first, second)
    assert second.session_id == first.session_id
    assert "First done." in texts(agent.model.requests[-1], "assistant")
    assert hook_sessions() == [first.session_id] * 2


@pytest.mark.parametrize("harness", ["copilot-cli", "mistral-vibe", "codex", "gemini-cli"])
def test_hooks_stay_off_without_trust(agent):
    hook_sessions = add_project_hook(agent)
    agent.model.on("Leave a mark", shell("touch mark"), say("Marked."))

    result = agent.run("Leave a mark")

    assert (agent.repo / "mark").exists(), result
    assert hook_sessions() == []


def test_a_rejected_key_fails_the_turn(agent):
    agent.model.on("Try it", http_error(401))

    result = agent.run("Try it")

    assert result.returncode != 0
    assert result.reply is None
    assert {exchange.status for exchange in agent.model.requests} == {401}


def test_a_passing_server_error_is_retried(agent):
    agent.model.on("Try it", http_error(500, times=1), say("Recovered."))

    result = agent.run("Try it")

    assert result.reply == "Recovered.", result
    assert [exchange.status for exchange in agent.model.requests] == [500, 200]


@pytest.mark.parametrize("harness", ["claude-code"])
def test_a_fork_without_tools_is_answered_from_the_script(agent):
    agent.model.on("Do the job", say("Job done."))
    agent.model.on("What went wrong", say("Nothing did."))
    job = agent.run("Do the job")

    fork = agent.run(
        "What went wrong?", resume=job.session_id, flags=["--fork-session", "--tools", ""]
    )

    assert fork.reply == "Nothing did.", fork
    assert fork.session_id != job.session_id
    assert agent.model.requests[-1].request.tools == []


@pytest.mark.parametrize("harness", ["gemini-cli"])
def test_a_routing_request_takes_no_step(agent):
    del agent.env["GEMINI_MODEL"]
    agent.model.on("Greet me", say("Hello."))

    result = agent.run("Greet me")

    assert result.reply == "Hello.", result
    assert (len(agent.model.side_requests), len(agent.model.requests)) == (1, 1)


@pytest.mark.parametrize("harness", ["claude-code"])
def test_a_stalled_model_meets_the_deadline(agent):
    agent.model.on("Wait", say("Too late.", delay_s=600))

    with pytest.raises(DeadlineError, match="claude still ran after 3 s"):
        agent.run("Wait", deadline_s=3)
