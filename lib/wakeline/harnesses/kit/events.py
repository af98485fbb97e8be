"""Build the events of one session, and keep the promises of `LogFormat.read` for its reader.

A reader adds what it finds, in any order and at any `Detail`. Times may be ISO or epoch times.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from operator import itemgetter
from typing import TYPE_CHECKING, TypeVar

from wakeline.base import times
from wakeline.harnesses import attributes
from wakeline.harnesses.call_directory import add_cwd
from wakeline.harnesses.logs import LAST_RECORD, Detail
from wakeline.io.decoding import RecordDecoder, split_objects
from wakeline.io.jsonl import Lines, Problems
from wakeline.trace.events import Event, drop_none

if TYPE_CHECKING:
    from wakeline.trace.events import Attrs

T = TypeVar("T")

_SAME_CALL = ("request_id", "fingerprint")
COMPLETE = (
    *("prompt.submitted", "assistant.message", "model.request", "tool.pre", "tool.post"),
    *("agent.start", "agent.end", "context.compacted"),
)


def records(path: str, decoder: RecordDecoder[T], problems: Problems) -> Iterator[T]:
    """The records of a JSON lines file. Damaged lines are skipped, and reported to `problems`."""
    lines = Lines(path, problems)
    for line in lines:
        if (record := decoder.scan(line)) is not None:
            yield record
        elif joined := split_objects(line):
            yield from filter(None, map(decoder.scan, joined))
        else:
            lines.skip(line)


class SessionEvents:
    """Iterating gives `trace.source`, then the events by time.

    An event without a time stays after the one that was added before it.
    """

    def __init__(
        self, harness: str, session: str, detail: Detail, completeness: Sequence[str] = COMPLETE
    ) -> None:
        self.session, self.detail = session, detail
        self.agent: str | None = None
        self._harness = harness
        source = {"completeness": list(completeness), "harness_session": session}
        self._source = Event(None, session, harness, "log", "trace.source", source)
        self._last_record = Event(None, session, harness, "log", LAST_RECORD, {})
        self._events: dict[Hashable, Event] = {}
        self._calls: dict[tuple[str | None, str | None], Attrs] = {}
        self._call_id_uses: dict[str, int] = {}
        self._info: Attrs = {}

    def of_agent(self, agent: str | None) -> SessionEvents:
        """A view of the same session, which adds the events of one sub-agent."""
        view = copy(self)
        view.agent = agent
        return view

    def declare(self, time: object = None, /, **attrs: object) -> None:
        """Add to `trace.source`. Of its time and of each attribute, the first value is kept."""
        self._source.ts = self._source.ts or times.normalise(time)
        for key, value in attrs.items():
            if value is not None:
                self._source.attrs.setdefault(key, value)

    def saw_record(self, time: object) -> None:
        """Extend the session to the time of a record, which may have given no event."""
        if (ts := times.normalise(time)) and ts > (self._last_record.ts or ""):
            self._last_record.ts = ts

    def add(self, time: object, name: str, key: Hashable = None, /, **attrs: object) -> Attrs:
        """Add an event, or replace the one with this name and key. Returns its attributes."""
        known = drop_none(**attrs)
        if self.agent is not None:
            known.setdefault("agent_id", self.agent)
        event = Event(times.normalise(time), self.session, self._harness, "log", name, known)
        self._events[len(self._events) if key is None else (name, self.agent, key)] = event
        return known

    def info(self, time: object, **attrs: str | None) -> None:
        """Add `session.info` if the title, the branch or the pull request is new."""
        if new := {
            key: text for key, text in attrs.items() if text and text != self._info.get(key)
        }:
            self._info.update(new)
            self.add(time, "session.info", **new)

    def not_understood(self, time: object, kind: str) -> None:
        """Note a kind of record that the reader does not know, once. It may make rules skip."""
        self.add(time, "harness.other", kind, hook_event=kind)

    def prompt(self, time: object, text: str, record_id: str | None = None) -> None:
        """What a sub-agent is told is no prompt of the user's, and is left out."""
        if self.agent is None:
            self.add(time, "prompt.submitted", record_id, text=text, record_id=record_id)

    def reply(self, time: object, text: str, request_id: str | None = None) -> None:
        if self.detail >= Detail.EFFECTS and text.strip():
            self.add(time, "assistant.message", request_id, text=text, request_id=request_id)

    def request(self, time: object, request_id: str | None, **attrs: object) -> Attrs:
        return self.add(time, "model.request", request_id, request_id=request_id, **attrs)

    def unknown_usage(self) -> None:
        """Note that the agent used tokens which the log does not state, so that no sum hides it."""
        self.add(None, "usage.total")

    def call(
        self, time: object, call_id: str | None, described: Attrs, request_id: str | None = None
    ) -> Attrs:
        """Add `tool.pre`, and return its attributes. `described` is from `calls.describe`.

        A `cwd` in it may be relative, and is kept only if it differs from the session's.
        Some models use the same call id in every response. A later use then gets a suffix.
        """
        attrs = drop_none(request_id=request_id) | described
        earlier = self._calls.get((self.agent, call_id))
        if call_id and earlier and all(earlier.get(key) == attrs.get(key) for key in _SAME_CALL):
            attrs["call_id"] = earlier["call_id"]
        elif call_id:
            uses = self._call_id_uses[call_id] = self._call_id_uses.get(call_id, 0) + 1
            attrs["call_id"] = call_id if uses == 1 else f"{call_id}#{uses}"
        if self.detail < Detail.EFFECTS:
            attrs.pop("input", None)
        add_cwd(attrs, attrs.pop("cwd", None), self._source.attrs.get("cwd"))
        self._calls[self.agent, call_id] = attrs
        if self.detail >= Detail.OUTCOMES or attrs.get("kind") in ("edit", "agent"):
            self.add(time, "tool.pre", attrs.get("call_id"), **attrs)
        return attrs

    def started(self, call_id: str | None) -> Attrs | None:
        """A copy of the attributes of the latest call that the harness gave this id."""
        attrs = self._calls.get((self.agent, call_id))
        return None if attrs is None else dict(attrs)

    def result(self, time: object, attrs: Attrs, output: str | None = None) -> None:
        """Add `tool.post`. `attrs` are those of the call, with its outcome if that is known.

        A later result of the same call, such as the end of a background command, replaces it.
        """
        if self.detail >= Detail.OUTCOMES:
            kept = output if self.detail >= Detail.EFFECTS else None
            self.add(time, "tool.post", attrs.get("call_id"), **attrs, output=kept)

    def __iter__(self) -> Iterator[Event]:
        timed, ts = [], ""
        for event in self._events.values():
            attributes.drop_invalid(event.name, event.attrs)
            timed.append((ts := event.ts or ts, event))
        timed.sort(key=itemgetter(0))
        starts = (self._source.ts, next((ts for ts, _ in timed if ts), None))
        self._source.ts = min(filter(None, starts), default=None)
        attributes.drop_invalid(self._source.name, self._source.attrs)
        yield self._source
        yield from map(itemgetter(1), timed)
        if self._last_record.ts and (not timed or self._last_record.ts > timed[-1][0]):
            yield self._last_record
