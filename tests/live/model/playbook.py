"""Choose the step that answers a conversation.

The place in a script is read from the history in the request. So repeated runs, retries, resumed
sessions and forks all get the right step, in whatever order they come.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count, groupby

from tests.live.model.script import HttpError, Step, Tokens
from tests.live.model.wires import Message

# CLIs add such blocks to the user's messages, and a short prompt can occur in them by chance.
_INJECTED = re.compile(r"<(system[-_]\w+|\w+_context|current_datetime)>.*?</\1>", re.DOTALL)


@dataclass
class Turn:
    """The scripted answer to one prompt."""

    prompt: str
    steps: tuple[Step | HttpError, ...]
    _errors_sent: Counter[int] = field(default_factory=Counter, repr=False)

    @property
    def request_tokens(self) -> list[Tokens]:
        return [step.tokens for step in self.steps if isinstance(step, Step) and step.tokens]

    @property
    def tokens(self) -> Tokens:
        return sum(self.request_tokens, Tokens())

    def step_after(self, responses: int) -> Step | HttpError | None:
        for place, step in enumerate(self.steps):
            if isinstance(step, Step):
                if responses == 0:
                    return step
                responses -= 1
            elif responses == 0 and self._errors_sent[place] != step.times:
                self._errors_sent[place] += 1
                return step
        return None


class Playbook:
    def __init__(self, *, has_cache_writes: bool) -> None:
        self._has_cache_writes = has_cache_writes
        self._turns: list[Turn] = []
        self._serials = count(1)

    def add(self, prompt: str, steps: Sequence[Step | HttpError]) -> Turn:
        if not prompt:
            raise ValueError("an empty prompt would match every message")
        counted = (self._counted(step) if isinstance(step, Step) else step for step in steps)
        turn = Turn(prompt, tuple(counted))
        self._turns.append(turn)
        return turn

    def choose(self, messages: Sequence[Message]) -> tuple[Turn | None, Step | HttpError | None]:
        """Follow the newest message that holds a scripted prompt; the newest script wins a tie."""
        for place, message in reversed(list(enumerate(messages))):
            typed = _INJECTED.sub("", message.text) if message.role == "user" else ""
            for turn in reversed(self._turns):
                if turn.prompt in typed:
                    return turn, turn.step_after(_count_responses(messages[place:]))
        return None, None

    def _counted(self, step: Step) -> Step:
        if step.tokens is None:
            serial = next(self._serials)
            cache_write = 300 + 7 * serial if self._has_cache_writes else 0
            tokens = Tokens(1000 + 11 * serial, cache_write, 2000 + 13 * serial, 50 + serial, 5)
            return replace(step, tokens=tokens)
        if step.tokens.cache_write and not self._has_cache_writes:
            raise ValueError("this wire module sends no count of cache writes")
        return step


def _count_responses(messages: Sequence[Message]) -> int:
    # Some formats give a response's text and each of its calls a message of their own.
    return sum(role == "assistant" for role, _ in groupby(message.role for message in messages))
