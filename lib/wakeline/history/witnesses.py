"""Find in a session's log what its hooks saw, and add to the log what only they saw."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from wakeline.events import Event
from wakeline.history.pairing import file_names, opening, pairs
from wakeline.history.span import Span, time_of
from wakeline.history.streams import Stream, amended, merged
from wakeline.history.tasks import TASK

_CALL = "call"
_TEXTS = ("prompt.submitted", "assistant.message")
_AGENTS = ("agent.start", "agent.end")
_NEVER_THE_SAME = ("trace.source", "harness.other")
_ADDED_BY_HOOKS = ("duration_ms", "traceparent", TASK)
_RESULT = ("outcome", "exit_code")


def with_hooks(log: Iterable[Event], hooks: Iterable[Event]) -> Iterable[Event]:
    """One stream by time. Every call in the two must have an id."""
    heard: defaultdict[str, _Account] = defaultdict(_Account)
    of_log, of_hooks = _Edits(), _Edits()
    for place, event in enumerate(hooks):
        account = heard[event.session]
        if account.repeats(event):
            of_hooks.dropped.add(place)
        else:
            account.see(place, event, (*_ADDED_BY_HOOKS, *_RESULT))
    written = {session: _Account() for session in heard}
    for place, event in enumerate(log):
        if event.session in written:
            written[event.session].see(place, event, ("outcome",))
    for session, account in written.items():
        for logged, hooked in _Matching(account, heard[session]).matches():
            _merge(logged, hooked, of_log, of_hooks)
    return merged([Stream(of_log.applied, log), Stream(of_hooks.applied, hooks)])


class _Sighting(NamedTuple):
    place: int
    ts: str | None
    attrs: dict[str, Any] | None


@dataclass(slots=True, eq=False)
class _Item:
    """A call with its result, or any other event, with digests in place of its texts."""

    name: str
    time: float | None
    agent: str | None
    id: str | None = None
    content: Hashable = None
    target: int | None = None
    kind: str | None = None
    start: _Sighting | None = None
    end: _Sighting | None = None
    matched: bool = False


class _Account:
    """What one kind of source says of one session."""

    def __init__(self) -> None:
        self.items: list[_Item] = []
        self.span = Span()
        self.has_global_ids = False
        self._calls: dict[str, _Item] = {}

    def repeats(self, event: Event) -> bool:
        """Whether a second hook reports the start of a call that is open, or its end again."""
        if event.name not in ("tool.pre", "tool.post"):
            return False
        call = self._calls.get(event.attrs["call_id"])
        return call is not None and (call.end is None) == (event.name == "tool.pre")

    def see(self, place: int, event: Event, kept: tuple[str, ...]) -> None:
        name, attrs = event.name, event.attrs
        self.span.add(time := time_of(event.ts))
        if name in _NEVER_THE_SAME:
            self.has_global_ids |= bool(attrs.get("global_ids"))
            return
        noted = {key: attrs[key] for key in kept if key in attrs}
        sighting = _Sighting(place, event.ts, noted or None)
        if name == "tool.post" and (call := self._calls.get(attrs["call_id"])) and not call.end:
            call.end = sighting
            return
        item = _Item(name, time, attrs.get("agent_id"))
        if name in ("tool.pre", "tool.post"):
            item.name, item.id, item.kind = _CALL, attrs["call_id"], attrs.get("kind")
            item.content, item.target = attrs.get("fingerprint"), _target(attrs)
            self._calls[attrs["call_id"]] = item
        elif name in _TEXTS:
            item.content = opening(attrs)
        elif name in _AGENTS:
            item.id = item.agent
        elif name == "model.request":
            item.id = attrs.get("request_id")
        item.start, item.end = (None, sighting) if name == "tool.post" else (sighting, None)
        self.items.append(item)


def _target(attrs: dict[str, Any]) -> int | None:
    target = attrs.get("command") or file_names(attrs)
    return hash((attrs.get("kind"), target)) if target else None


class _Matching:
    """Pairs the items of a log with those of the hooks, on ever weaker evidence."""

    def __init__(self, log: _Account, hooks: _Account) -> None:
        self._log, self._hooks = log, hooks
        # Payloads that were ingested afterwards bear the time of that, which says nothing.
        self._in_step = log.span.overlaps(hooks.span)
        self._found: list[tuple[_Item, _Item]] = []

    def matches(self) -> list[tuple[_Item, _Item]]:
        self._pair(attrgetter("id"))
        ids_decide = self._log.has_global_ids and any(a.name == _CALL for a, _ in self._found)

        def is_open(item: _Item) -> bool:
            return not (ids_decide and item.name == _CALL) and self._log_may_hold(item)

        self._pair(attrgetter("content"), is_open)
        self._pair(attrgetter("target"), is_open)
        related = self._in_step or bool(self._found)

        def is_likely(item: _Item) -> bool:
            if item.content is None and item.name != _CALL:
                return True
            watched = not self._in_step or self._hooks.span.may_hold(item.time)
            return related and watched and is_open(item)

        self._pair(_class_of, is_likely)
        self._pair_unknown_calls(is_likely)
        return self._found

    def _log_may_hold(self, item: _Item) -> bool:
        return not self._in_step or self._log.span.may_hold(item.time)

    def _pair(
        self, key: Callable[[_Item], Hashable], fits: Callable[[_Item], bool] = lambda _: True
    ) -> None:
        self._take(filter(fits, self._log.items), filter(fits, self._hooks.items), key)

    def _pair_unknown_calls(self, fits: Callable[[_Item], bool]) -> None:
        """A log may keep nothing of a call that a hook denied, not even its tool."""
        unknown = (
            item
            for item in self._log.items
            if item.name == _CALL and item.content is item.target is None and fits(item)
        )
        self._take(unknown, filter(fits, self._hooks.items), lambda _: True)

    def _take(
        self, logged: Iterable[_Item], hooked: Iterable[_Item], key: Callable[[_Item], Hashable]
    ) -> None:
        def named(item: _Item) -> Hashable:
            return None if item.matched or (value := key(item)) is None else (item.name, value)

        for one, other in pairs(logged, hooked, named):
            one.matched = other.matched = True
            self._found.append((one, other))


def _class_of(item: _Item) -> Hashable:
    """What is left to go by. Calls on different commands or files are different calls."""
    if item.name == _CALL:
        return (item.kind,) if item.target is None else None
    return item.agent is None


@dataclass
class _Edits:
    """By the place of an event in its stream."""

    dropped: set[int] = field(default_factory=set)
    attrs: dict[int, dict[str, Any]] = field(default_factory=dict)
    times: dict[int, str | None] = field(default_factory=dict)

    def applied(self, events: Iterable[Event]) -> Iterator[Event]:
        for place, event in enumerate(events):
            if place in self.attrs or place in self.times:
                event = amended(event, self.attrs.get(place, {}))
                event.ts = self.times.get(place, event.ts)
            if place not in self.dropped:
                yield event


def _merge(logged: _Item, hooked: _Item, of_log: _Edits, of_hooks: _Edits) -> None:
    for written, heard in (logged.start, hooked.start), (logged.end, hooked.end):
        if heard is None:
            continue
        if written is None:
            of_hooks.attrs[heard.place] = {"call_id": logged.id, "agent_id": logged.agent}
            continue
        of_hooks.dropped.add(heard.place)
        if written.ts is None:
            of_log.times[written.place] = heard.ts
        overruled = _RESULT if written.attrs else ()
        if added := {k: v for k, v in (heard.attrs or {}).items() if k not in overruled}:
            of_log.attrs[written.place] = added
