"""Find the model's response behind each entry of a chunk store's history.

The history has the times and the outcomes, but does not say which request made an entry, nor
by which id hooks know a call. The model's context has those since the last compaction, and
the journal has them, with the tokens, for the last turn or two.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from wakeline.harnesses.mistral_vibe import tools
from wakeline.harnesses.mistral_vibe.journal import Answer
from wakeline.harnesses.mistral_vibe.records import arguments_of
from wakeline.harnesses.mistral_vibe.store import Store
from wakeline.harnesses.mistral_vibe.store_records import Block, Item

_SCRIPT_TOOL = "run_typescript"
# A call inside a script has an id such as `typescript:5:call_020:0:tool:0`.
_NESTED_LEAD = "typescript:"
# Few responses in a row leave no entry, so a match further ahead would be chance.
_LOOKAHEAD = 4


@dataclass(slots=True)
class Call:
    id: str | None
    attrs: dict[str, Any]
    outcome: str | None = None
    is_shown: bool = False
    """Whether the history has an entry for it or, if it is a script, for a call that it made."""

    @property
    def is_script(self) -> bool:
        return bool(self.attrs["tool_name"] == _SCRIPT_TOOL)


@dataclass(slots=True)
class Response:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    action: str | None = None
    counts: dict[str, Any] = field(default_factory=dict)
    purpose: str | None = None
    prompts_before: int = 0

    def is_like(self, other: Response) -> bool:
        ids, others = [call.id for call in self.calls], [call.id for call in other.calls]
        return ids == others and (bool(ids) or self.text.strip() == other.text.strip())


class Responses:
    """All that are known, in order, and how far the history has got through them."""

    def __init__(self, store: Store) -> None:
        remembered = list(_of_context(store.context()))
        journalled = list(map(_of_answer, store.earlier_journal.answers))
        earlier = _merged(remembered, journalled)
        self.all = earlier + list(map(_of_answer, store.journal.answers))
        self.in_generation = sum(response.purpose is None for response in earlier)
        self.place = -1
        self._by_action = {each.action: place for place, each in enumerate(self.all)}

    def drop_inherited(self, prompts: int) -> None:
        """Pass over the responses to the prompts that a fork took from its parent."""
        while (ahead := self._ahead()) and 0 < self.all[ahead[0]].prompts_before <= prompts:
            self.place += 1

    def of_action(self, action: str) -> int | None:
        return self._by_action.get(action)

    def of_text(self, text: str) -> int | None:
        places = self._ahead()
        return next((place for place in places if self.all[place].text.strip() == text), None)

    def of_call_id(self, call_id: str) -> tuple[int, Call] | None:
        if call_id.startswith(_NESTED_LEAD):
            scripts = (each for each in self._near_calls() if each[1].is_script)
            return next((each for each in scripts if f":{each[1].id}:" in call_id), None)
        unshown = (each for each in self._near_calls() if not each[1].is_shown)
        return next((each for each in unshown if each[1].id == call_id), None)

    def of_effect(self, effect: dict[str, Any] | None) -> tuple[int, Call] | None:
        """The likeliest call for an effect with these attributes, or for one that has none."""
        near = list(self._near_calls())
        unshown = [(place, call) for place, call in near if not call.is_shown]
        if effect is None:
            return next(iter(unshown), None)
        # Only the calls up to the first response that still waits for an entry can be meant.
        last = next((place for place, call in unshown if not call.is_script), len(self.all))
        unshown = [each for each in unshown if each[0] <= last]
        fingerprint = effect.get("fingerprint")
        matches = (
            *(each for each in unshown if each[1].attrs.get("fingerprint") == fingerprint),
            *(each for each in near if each[1].is_script and each[0] <= last),
            *(each for each in unshown if each[1].attrs["kind"] == effect["kind"]),
        )
        return next(iter(matches), None)

    def _ahead(self) -> range:
        return range(self.place + 1, min(self.place + 1 + _LOOKAHEAD, len(self.all)))

    def _near_calls(self) -> Iterator[tuple[int, Call]]:
        for place in range(max(self.place, 0), self._ahead().stop):
            yield from ((place, call) for call in self.all[place].calls)


def _of_blocks(blocks: list[Block]) -> Response:
    response = Response("\n".join(b.text for b in blocks if b.type == "text" and b.text))
    for block in blocks:
        if block.type == "tool_call":
            stated = block.arguments.value or block.arguments.raw or block.arguments_json
            attrs = tools.call(block.name or "", arguments_of(stated))
            response.calls.append(Call(block.id, attrs))
    return response


def _of_answer(answer: Answer) -> Response:
    response = _of_blocks(answer.completion.parts)
    response.action, response.purpose = answer.action, answer.purpose
    if usage := answer.completion.usage:
        response.counts = usage.counts()
    return response


def _of_context(items: Iterable[Item]) -> Iterator[Response]:
    calls: dict[str | None, Call] = {}
    prompts = 0
    for item in items:
        message = item.message
        if message.role == "user":
            prompts += item.source == "history"
        elif message.role == "assistant":
            response = _of_blocks(message.content)
            response.prompts_before = prompts
            calls = {call.id: call for call in response.calls}
            yield response
        elif call := calls.get(message.tool_call_id):
            call.outcome = "ok" if message.outcome == "success" else "error"


def _merged(remembered: list[Response], journalled: list[Response]) -> list[Response]:
    """Both end at the same moment. Either can hold responses that the other has lost."""
    merged = []
    for answer in reversed(journalled):
        if remembered and answer.purpose is None and remembered[-1].is_like(answer):
            answer.calls = remembered.pop().calls
        merged.append(answer)
    return remembered + merged[::-1]
