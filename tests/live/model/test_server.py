"""The scripted model picks its answers rightly. These tests need no CLI."""

import json

import pytest

from tests.live.model.script import Tokens, http_error, say
from tests.live.model.server import ScriptedModel
from tests.live.model.wires import openai_chat

PATH = "/v1/chat/completions"


@pytest.fixture
def model():
    with ScriptedModel(openai_chat, lambda action: action) as started:
        yield started


def ask(model, *history):
    """Send messages written as `role: text`, and give the reply or the error's status."""
    messages = [dict(zip(("role", "content"), line.split(": "), strict=True)) for line in history]
    status, _, text = model.answer(PATH, json.dumps({"model": "m", "messages": messages}).encode())
    return json.loads(text)["choices"][0]["message"]["content"] if status == 200 else status


def test_the_history_decides_the_step(model):
    model.on("job", say("one"), say("two"))
    model.on("why", say("because"))

    assert ask(model, "user: a job", "assistant: ", "assistant: ", "user: a reminder") == "two"
    assert ask(model, "user: a job") == "one"
    assert ask(model, "user: a job", "assistant: one", "user: why that job") == "because"
    assert ask(model, "user: why", "assistant: because", "user: a job") == "one"
    assert ask(model, "user: a job", "assistant: ", "tool: why") == "two"


@pytest.mark.parametrize("tag", ["system-reminder", "system_reminder", "session_context"])
def test_text_that_a_cli_injects_is_no_prompt(model, tag):
    model.on("job", say("one"))
    model.on("Auth", say("other"))

    assert ask(model, f"user: <{tag}>\nAuthor</{tag}> job <{tag}></{tag}>") == "one"
    assert ask(model, "user: <quote>Author</quote> job") == "other"


def test_a_request_outside_the_script_is_refused_and_kept(model):
    turn = model.on("job", say("one"))

    assert ask(model, "user: other") == 400
    assert ask(model, "user: job", "assistant: one", "user: more") == 400
    assert [exchange.turn for exchange in model.unscripted] == [None, turn]


def test_a_title_is_a_side_request_but_another_request_without_tools_is_not(model):
    model.on("job", say("one"))

    assert ask(model, "system: Write a title.", "user: job") == "Scripted session"
    assert ask(model, "system: You are entitled to help.", "user: job") == "one"
    assert (len(model.side_requests), len(model.requests)) == (1, 1)


def test_errors_come_in_their_place_and_as_often_as_scripted(model):
    model.on("job", http_error(500, times=2), say("one"), http_error(401))

    assert [ask(model, "user: job") for _ in range(3)] == [500, 500, "one"]
    assert [ask(model, "user: job", "assistant: one") for _ in range(3)] == [401] * 3


def test_a_turn_adds_up_its_counts(model):
    steps = say("a", tokens=Tokens(1, 0, 2, 4, 3)), say("b", tokens=Tokens(10, 0, 20, 40, 30))

    assert model.on("job", *steps).tokens == Tokens(11, 0, 22, 44, 33)


def test_a_count_that_the_format_cannot_carry_is_an_error(model):
    with pytest.raises(ValueError, match="no count of cache writes"):
        model.on("job", say("a", tokens=Tokens(cache_write=1)))


def test_a_bad_request_is_named(model):
    assert "does not serve /v1/other" in model.answer("/v1/other", b"")[2]
    assert "cannot read the request" in model.answer(PATH, b"{}")[2]
