"""Each CLI reports the token counts that the script put in."""

import json

import pytest

from tests.live.model.script import Tokens, say, shell

pytestmark = pytest.mark.live


def records_of(text, kind):
    return [record for record in map(json.loads, text.splitlines()) if record["type"] == kind]


def run_script(agent, cache_write=0, flags=()):
    """Spend 1,100 fresh, 4,400 cached and 77 output tokens, 11 of those on reasoning."""
    agent.model.on(
        "Spend",
        shell("true", tokens=Tokens(1000, cache_write, 4000, 70, reasoning=10)),
        say("Spent.", tokens=Tokens(100, 0, 400, 7, reasoning=1)),
    )
    return agent.run("Spend", flags=flags)


def pick(usage, keys):
    return [usage[key] for key in keys.split()]


@pytest.mark.parametrize("harness", ["claude-code"])
def test_messages_format(agent):
    (result,) = records_of(run_script(agent, cache_write=250).stdout, "result")

    keys = "input_tokens cache_creation_input_tokens cache_read_input_tokens output_tokens"
    assert pick(result["usage"], keys) == [1100, 250, 4400, 77]


@pytest.mark.parametrize("harness", ["copilot-cli"])
def test_chat_format(agent):
    log = agent.cli.home / "session-state" / run_script(agent).session_id / "events.jsonl"

    records = records_of(log.read_text("utf-8"), "session.usage_record")
    keys = "inputTokens cacheReadTokens outputTokens reasoningTokens"
    counts = [pick(record["data"]["usage"], keys) for record in records]
    assert counts == [[5000, 4000, 70, 10], [500, 400, 7, 1]]


@pytest.mark.parametrize("harness", ["mistral-vibe"])
def test_chat_format_in_an_export(agent, tmp_path):
    run_script(agent, flags=["--output-dir", str(tmp_path)])

    usage = json.loads((tmp_path / "export.json").read_bytes())["usage"]
    assert pick(usage, "input_tokens cached_input_tokens output_tokens") == [5500, 4400, 77]


@pytest.mark.parametrize("harness", ["codex"])
def test_responses_format(agent):
    (turn,) = records_of(run_script(agent, cache_write=250).stdout, "turn.completed")

    keys = "input_tokens cached_input_tokens output_tokens reasoning_output_tokens"
    assert pick(turn["usage"], keys) == [5750, 4400, 77, 11]
    assert turn["usage"]["cache_write_input_tokens"] == 250


@pytest.mark.parametrize("harness", ["gemini-cli"])
def test_generate_content_format(agent):
    (result,) = records_of(run_script(agent).stdout, "result")

    keys = "input_tokens cached output_tokens total_tokens"
    assert pick(result["stats"], keys) == [5500, 4400, 77 - 11, 5577]
