"""The types of a session. `session.builder` fills them from events.

A `position` is an event's index among the events of its session, `session.info` left out.
Positions give the order of things, also where a log has no times.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Literal, NamedTuple, TypeVar

from wakeline.base import times
from wakeline.io.decoding import Struct
from wakeline.session.charges import Charges
from wakeline.session.effects.model import Effect, Result, Run
from wakeline.session.ledger import Ledger
from wakeline.session.workdir import Workdir
from wakeline.shell import parser, programs, purposes
from wakeline.trace import masking
from wakeline.trace.coverage import Coverage
from wakeline.trace.events import Event
from wakeline.trace.telemetry import Settings

E = TypeVar("E", bound=Effect)

NOT_FOUND = 127
"""A shell's exit status for a program that is not installed."""


class Place(NamedTuple):
    """Names one event, so that a report can point to it."""

    ts: str | None
    event: str
    call_id: str | None = None


class Wrapping(Struct, gc=False):
    """What only a wrapped call has. It is kept apart, so that the other calls are smaller."""

    gate: str | None
    within: Call | None = None


class Call(Struct, eq=False, gc=False):
    """A tool call joined with its result. A source may have missed either of the two."""

    position: int
    """The position of the first event that shows the call."""
    turn: int
    """The index in `Session.turns` of the turn in which it began."""
    id: str | None
    agent: str | None
    """The sub-agent that made it; None for the main agent."""
    request: str | None
    """The id of the model request that asked for it."""
    kind: str | None
    """One of `events.KINDS`."""
    tool: str | None
    command: str
    """The command line of a shell call; empty for the other kinds."""
    paths: tuple[str, ...]
    description: str | None
    """What the agent says that the call is for. A shell call has its command instead."""
    identity: int | None
    """Equal for the same call by the same agent; None where its input is unknown."""
    start_position: int | None = None
    started_ms: int | None = None
    """Since the epoch. A number takes less than half the memory of a timestamp."""
    end_position: int | None = None
    ended_ms: int | None = None
    outcome: str | None = None
    """One of `events.OUTCOMES`; None if it is unknown."""
    exit_code: int | None = None
    duration_ms: float | None = None
    output: str | None = None
    """Present only if `Keep.output` asked for it."""
    effects: tuple[Effect, ...] = ()
    """What it did, in the order of its steps. See wakeline-effects(7)."""
    result: Result = None
    """Like `outcome`, but also a failure that a pipe hid. None if refused or interrupted."""
    wrapping: Wrapping | None = None
    runs: tuple[Call, ...] = ()
    """The wrapped calls that are steps of this command line. They are not in `Session.calls`."""
    stopped: bool = False
    """Whether one of the project's gates refused it."""
    is_background: bool = False
    """Whether the agent went on while it ran. Its outcome is known only if the log has its end."""
    waited: bool = False
    """Whether its time was mostly a wait for the user's approval, as far as the log shows."""
    branch: str | None = None
    """The session's git branch when the call began."""

    @property
    def is_wrapped(self) -> bool:
        """Whether trace-exec recorded it, rather than the harness."""
        return self.wrapping is not None

    @property
    def gate(self) -> str | None:
        """The name of the gate, if trace-exec recorded the call as one."""
        return self.wrapping.gate if self.wrapping else None

    @property
    def within(self) -> Call | None:
        """For a wrapped call that a script made: the shell call that ran the script."""
        return self.wrapping.within if self.wrapping else None

    @property
    def started(self) -> str | None:
        return times.of_milliseconds(self.started_ms)

    @property
    def ended(self) -> str | None:
        return times.of_milliseconds(self.ended_ms)

    @property
    def elapsed_ms(self) -> int | None:
        """From its start to its result, with any wait for approval."""
        start, end = self.started_ms, self.ended_ms
        return None if start is None or end is None else end - start

    @property
    def place(self) -> Place:
        if self.start_position is not None:
            return Place(self.started, "tool.pre", self.id)
        return Place(self.ended, "command.run" if self.is_wrapped else "tool.post", self.id)

    @property
    def subject(self) -> str:
        """What the call acts on, as the user would name it."""
        target = " ".join(self.paths) or self.description or ""
        return self.command or f"{self.tool or self.kind or 'call'} {target}".rstrip()

    @property
    def has_result(self) -> bool:
        return self.end_position is not None

    @property
    def ran(self) -> bool:
        """False only if the call is known to have been refused."""
        return self.outcome != "refused"

    @property
    def steps(self) -> list[parser.Step]:
        """The programs that its command line runs."""
        return _steps(self.command)

    @property
    def lacked_a_program(self) -> bool:
        """Whether a program was not installed, and no tests are seen to have run anyway."""
        runs = [effect for effect in self.effects if isinstance(effect, Run)]
        lacked = self.exit_code == NOT_FOUND or any(run.is_missing for run in runs)
        return lacked and all(run.failed is None for run in runs)

    @property
    def program(self) -> str | None:
        """The main program of its command line: `pytest` in `cd a && uv run pytest | tail`."""
        step = purposes.main_step(self.steps)
        return step.program if step else None

    @property
    def purpose(self) -> str | None:
        """One of `purposes.PURPOSES` for a command line. Its output may show that it ran tests."""
        shown = {
            each.purpose for each in self.effects if isinstance(each, Run) and not each.in_hook
        }
        if step := purposes.main_step(self.steps):
            shown.add(purposes.purpose_of(step))
        return min(shown, key=purposes.PURPOSES.index, default=None)

    def may_change_things(self) -> bool:
        """Whether it is an edit, or a shell command that does more than read."""
        if self.kind == "shell":
            return not (self.command and all(map(programs.only_looks, self.steps)))
        return self.kind == "edit"

    def changed_things(self) -> bool:
        failed_edit = self.kind == "edit" and self.outcome == "error"
        return self.ran and not (self.stopped or failed_edit) and self.may_change_things()


class Claim(NamedTuple):
    """A statement that tests or checks pass."""

    purpose: str
    """`test`, `build`, `lint` or `types`, as in `Run.purpose`."""
    chooses_tests: bool
    """Whether it is about some tests only, as in "the parser tests pass"."""
    sentence: str
    """As the message has it, without its quotations, and not masked."""


class Message(Struct, eq=False, gc=False):
    """Text that the main agent wrote to the user."""

    position: int
    ts: str | None
    request: str | None
    text: str
    claims: list[Claim] | None = None
    """What `rules.claims` found in the text, once it has looked."""

    @property
    def place(self) -> Place:
        return Place(self.ts, "assistant.message")


class Request(Struct, eq=False, gc=False):
    """A request to the model, or the total of a source that does not list its requests."""

    position: int
    ts: str | None
    is_total: bool
    context: int | None
    """Fresh input, cache writes and cache reads together; of several passes, the largest."""
    output: int | None

    @property
    def place(self) -> Place:
        return Place(self.ts, "usage.total" if self.is_total else "model.request")


class Turn(Struct, eq=False, gc=False):
    """What lies between one input of the user's and the next."""

    position: int
    ts: str | None
    opened_by: Literal["start", "prompt", "answer", "feedback"]
    """An answer is to the agent's question, and feedback comes with a refusal."""
    text: str | None
    """What the user wrote; None if the source left it out."""
    closing: tuple[Message, ...] = ()
    """The messages of the main agent's last reply in the turn."""


class Agent(Struct, eq=False, gc=False):
    """A sub-agent."""

    id: str
    type: str | None = None
    description: str | None = None
    launch_id: str | None = None
    """The id of the call that launched it."""


class TimeSpent(Struct, gc=False):
    """The main agent's time in seconds, divided among the model, the tools and the user."""

    model: float = 0.0
    tools: float = 0.0
    waiting: float = 0.0
    timed_calls: int = 0
    slowest: Call | None = None
    slowest_seconds: float = 0.0
    is_known: bool = False


class Session(Struct, eq=False):
    id: str
    workdir: Workdir
    coverage: Coverage
    """What its sources can report, which tells "unknown" from "none"."""
    turns: list[Turn]
    """The first is what came before the user's first input."""
    calls: list[Call]
    """The calls of all agents, in the order in which they began."""
    finished: list[Call]
    """The calls that have a result, in the order of the results."""
    agents: dict[str, Agent]
    usage: Ledger
    charges: Charges
    """For `reports.spending.cost_of`. Empty if `Keep.charges` is off."""
    largest_request: Request | None
    """The main agent's request with the largest context."""
    time: TimeSpent
    message_count: int
    """The number of the main agent's messages that are not blank."""
    end: Place | None
    """The latest event."""
    messages: list[Message]
    """Those that `Keep.message` asked for. Each turn has its closing messages in any case."""
    requests: list[Request]
    """Those of all agents, if `Keep.requests` asked for them."""
    events: list[Event]
    """Every event by position, if `Keep.events` asked for them."""
    title: str | None = None
    """The harness's own title. Like the next two, it is the latest that was stated."""
    branch: str | None = None
    pull_request: str | None = None
    """A URL."""

    @property
    def prompts(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.opened_by == "prompt"]

    def effects(self, kind: type[E]) -> Iterator[tuple[Call, E]]:
        """The effects of this type with their calls, in the order in which the calls began."""
        return ((call, e) for call in self.calls for e in call.effects if isinstance(e, kind))

    def turn_at(self, position: int) -> int:
        """The index of the turn that was under way just before this event."""
        return bisect_left(self.turns, position, key=attrgetter("position")) - 1

    def starts_and_results(self, identities: Container[int | None]) -> list[tuple[Call, bool]]:
        """Each of these calls as it begins, and again with True as its result arrives."""
        begun = (call for call in self.calls if call.identity in identities)
        moments = [(call.position, call, False) for call in begun]
        ended = (call for call in self.finished if call.identity in identities)
        moments += [(call.end_position or 0, call, True) for call in ended]
        return [moment[1:] for moment in sorted(moments, key=itemgetter(0))]


def ends_in_unreported_agent(calls: Sequence[Call]) -> bool:
    """Whether the last sub-agent that was launched has no calls, so that its work is unknown."""
    last = next((call for call in reversed(calls) if call.agent or call.kind == "agent"), None)
    return last is not None and not last.agent


@lru_cache(maxsize=512)
def _steps(command: str) -> list[parser.Step]:
    return parser.steps(masking.cut(command, Settings.max_command))
