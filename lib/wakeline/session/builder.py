"""Build a `Session` from its events."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from wakeline.session.calls import CallJoiner
from wakeline.session.charges import Meter
from wakeline.session.effects.calls import CallEffects
from wakeline.session.effects.model import FileChange
from wakeline.session.ledger import Ledger
from wakeline.session.locator import Locator
from wakeline.session.model import Agent, Call, Message, Place, Request, Session, TimeSpent, Turn
from wakeline.session.timing import Clock
from wakeline.trace import masking
from wakeline.trace.coverage import Coverage
from wakeline.trace.events import Event, context_size, peak_context
from wakeline.trace.telemetry import Settings

_MOST_CLOSING_MESSAGES = 4


class Keep(NamedTuple):
    """The bulky parts of a session that its reader needs. The builder drops the others."""

    message: Callable[[str], bool] | None = None
    """Chooses by their text the messages for `Session.messages`."""
    output: Callable[[Call], bool] | None = None
    """Chooses the calls that keep their output."""
    requests: bool = False
    events: bool = False
    change: Callable[[FileChange], bool] | None = None
    """Chooses the file changes that keep their texts, in `FileChange.hunks`."""
    charges: bool = True


def build(session_id: str, events: Iterable[Event], keep: Keep) -> Session:
    builder = SessionBuilder(session_id, keep)
    for event in events:
        builder.see(event)
    return builder.result()


class SessionBuilder:
    def __init__(self, session_id: str, keep: Keep, checkout: str | None = None) -> None:
        """`checkout` is the one that the command runs in."""
        self._keep = keep
        self._locator = Locator(session_id, checkout)
        self._clock = Clock()
        self._meter = Meter() if keep.charges else None
        self._joiner = CallJoiner(self._clock)
        self._effects = CallEffects(keep.change, self._locator.workdir())
        self._position, self._turn = -1, 0
        self._latest_ts = ""
        self._latest: Event | None = None
        self._session = Session(
            id=session_id,
            workdir=self._effects.reader.workdir,
            coverage=Coverage(),
            turns=[Turn(-1, None, "start", None)],
            calls=self._joiner.calls,
            finished=self._joiner.finished,
            agents={},
            usage=Ledger(),
            charges=[],
            largest_request=None,
            time=TimeSpent(),
            message_count=0,
            end=None,
            messages=[],
            requests=[],
            events=[],
        )

    def see(self, event: Event) -> None:
        session, name, attrs = self._session, event.name, event.attrs
        if self._meter:
            self._meter.see(event)
        if name == "session.info":
            self._add_info(attrs)
            return
        self._position += 1
        session.coverage.see(event)
        session.usage.see(event)
        if self._keep.events:
            session.events.append(event)
        if (event.ts or "") >= self._latest_ts:
            self._latest, self._latest_ts = event, event.ts or ""
        if (agent := attrs.get("agent_id")) is not None and agent not in session.agents:
            session.agents[agent] = Agent(agent)

        if named := attrs.get("paths"):
            self._locator.add_paths(named)
            session.workdir = self._effects.reader.workdir = self._locator.workdir()

        if name == "tool.post":
            self._add_result(event)
        elif name == "command.run":
            run = self._joiner.add_run(event, self._position, self._turn)
            self._read_result(run, event)
        elif name == "trace.source":
            self._locator.declare(attrs)
            session.workdir = self._effects.reader.workdir = self._locator.workdir()
        else:
            if name == "tool.pre":
                call = self._joiner.add_start(event, self._position, self._turn)
                self._effects.add_start(call, event)
            elif self._joiner.unplaced_runs:
                self._joiner.place_runs()
            if agent is None and event.ts:
                self._clock.add_event(name, event.ts)
            if name != "tool.pre":
                self._add_other(event, agent)

    def closing_messages(self) -> list[Message]:
        """Those of every turn so far."""
        return [message for turn in self._session.turns for message in turn.closing]

    def result(self) -> Session:
        session = self._session
        self._joiner.place_runs()
        self._effects.finish(session.calls)
        session.time = self._clock.result()
        session.charges = self._meter.result() if self._meter else []
        if latest := self._latest:
            session.end = Place(latest.ts, latest.name, latest.attrs.get("call_id"))
        return session

    def _add_info(self, attrs: dict[str, Any]) -> None:
        session = self._session
        session.title = attrs.get("title") or session.title
        session.pull_request = attrs.get("pull_request") or session.pull_request
        session.branch = self._joiner.branch = attrs.get("branch") or session.branch

    def _add_other(self, event: Event, agent_id: str | None) -> None:
        name, attrs = event.name, event.attrs
        if name in ("model.request", "usage.total"):
            self._add_request(event)
        elif agent_id is None:
            if name == "assistant.message":
                self._add_message(event)
            elif name == "prompt.submitted":
                self._open_turn(event, "prompt", attrs.get("text"))
        elif name in ("agent.start", "agent.end"):
            agent = self._session.agents[agent_id]
            agent.type = agent.type or attrs.get("agent_type")
            agent.description = agent.description or attrs.get("description")
            agent.launch_id = agent.launch_id or attrs.get("call_id")

    def _add_result(self, event: Event) -> None:
        attrs = event.attrs
        call = self._joiner.add_result(event, self._position, self._turn)
        self._read_result(call, event)
        if call.outcome == "refused" and attrs.get("feedback"):
            self._open_turn(event, "feedback", attrs["feedback"])
        elif call.kind == "ask" and call.outcome == "ok":
            self._open_turn(event, "answer", attrs.get("output"))

    def _read_result(self, call: Call, result: Event) -> None:
        self._effects.add_result(call, result)
        output = result.attrs.get("output")
        if output is not None and self._keep.output and self._keep.output(call):
            call.output = _as_stored(output)

    def _add_request(self, event: Event) -> None:
        session, attrs = self._session, event.attrs
        is_total = event.name == "usage.total"
        context = context_size(attrs) if is_total else peak_context(attrs)
        request = Request(self._position, event.ts, is_total, context, attrs.get("output"))
        if self._keep.requests:
            session.requests.append(request)
        if not (context is None or is_total or "agent_id" in attrs or "purpose" in attrs):
            largest = session.largest_request
            if largest is None or context > (largest.context or 0):
                session.largest_request = request

    def _add_message(self, event: Event) -> None:
        session, text = self._session, event.attrs.get("text", "")
        message = Message(self._position, event.ts, event.attrs.get("request_id"), _as_stored(text))
        turn = session.turns[-1]
        if message.request and turn.closing and turn.closing[-1].request == message.request:
            turn.closing = (*turn.closing, message)[-_MOST_CLOSING_MESSAGES:]
        else:
            turn.closing = (message,)
        if text and not text.isspace():
            session.message_count += 1
            if self._keep.message and self._keep.message(text):
                session.messages.append(message)

    def _open_turn(
        self, event: Event, opened_by: Literal["prompt", "answer", "feedback"], text: str | None
    ) -> None:
        kept = text and _as_stored(text)
        self._session.turns.append(Turn(self._position, event.ts, opened_by, kept))
        self._turn += 1


def _as_stored(text: str) -> str:
    """Cut as an import cuts it, so that a log and its trace give the same session."""
    return masking.cut(text, Settings.max_text)
