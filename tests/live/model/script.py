"""What the model does, in words that suit every harness."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import Any


@dataclass(frozen=True)
class Tokens:
    """Counts as a trace states them: `input` is fresh only, and `output` includes `reasoning`."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    reasoning: int = 0

    @property
    def context(self) -> int:
        return self.input + self.cache_write + self.cache_read

    def __add__(self, other: Tokens) -> Tokens:
        return Tokens(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Write:
    path: str
    text: str


@dataclass(frozen=True)
class Call:
    """A call in one harness's own terms. A string is the input of a free-form tool."""

    name: str
    arguments: dict[str, Any] | str


Action = Shell | Write | Call


@dataclass(frozen=True)
class Step:
    """One response of the model. Without `tokens`, it gets counts that no other step has."""

    text: str = ""
    actions: tuple[Action, ...] = ()
    tokens: Tokens | None = None
    delay_s: float = 0


@dataclass(frozen=True)
class HttpError:
    """Refuse the request `times` times and then go on, or refuse it for ever."""

    status: int
    times: int | None = None


def say(text: str, *, tokens: Tokens | None = None, delay_s: float = 0) -> Step:
    return Step(text=text, tokens=tokens, delay_s=delay_s)


def shell(command: str, *, tokens: Tokens | None = None) -> Step:
    return Step(actions=(Shell(command),), tokens=tokens)


def write(path: str, text: str, *, tokens: Tokens | None = None) -> Step:
    """Create a file through the harness's own editing tool."""
    return Step(actions=(Write(path, text),), tokens=tokens)


def call(name: str, arguments: dict[str, Any] | str, *, tokens: Tokens | None = None) -> Step:
    return Step(actions=(Call(name, arguments),), tokens=tokens)


def together(*steps: Step, tokens: Tokens | None = None) -> Step:
    """Put several steps into one response, which makes their calls parallel."""
    return Step(
        text="".join(step.text for step in steps),
        actions=tuple(action for step in steps for action in step.actions),
        tokens=tokens,
    )


def http_error(status: int, *, times: int | None = None) -> HttpError:
    return HttpError(status, times)
