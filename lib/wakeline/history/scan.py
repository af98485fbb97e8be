"""One pass over a group of logs: the sessions in it, and the result of an analysis for each."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from wakeline.base.checksum import checksum_of_bytes
from wakeline.harnesses.logs import LAST_RECORD, Detail
from wakeline.history.log_groups import Group, repeated
from wakeline.history.reader import MOST_SESSIONS_AT_ONCE, Reader
from wakeline.io.jsonl import Problems
from wakeline.trace.events import Event


class SessionAnalyser(Protocol):
    """Receives the events of one session in order. It must not change them."""

    def see(self, event: Event) -> None: ...

    def result(self) -> Any:
        """Anything that pickles. It is cached only if it is all of built-in types."""


class Analysis(Protocol):
    """Something to compute for each session. It is sent to worker processes by pickle."""

    @property
    def detail(self) -> Detail: ...

    @property
    def cache_key(self) -> str | None:
        """Names all that the results depend on besides the logs and `disk`; None for no caching.

        A result that is cached at a detail below `OUTCOMES` must hold no prompt, title or message.
        """

    def begin(self, session: str) -> SessionAnalyser: ...


class SessionInfo(NamedTuple):
    id: str
    harnesses: tuple[str, ...]
    sources: tuple[str, ...]
    """The `via` of its events."""
    start: str | None
    end: str | None
    cwd: str | None
    parent: str | None
    aliases: tuple[str, ...]
    """For a task, the ids of its harness sessions."""
    active: bool
    """Whether anything happened in it."""
    inherited: bool
    """Whether it is known only from another session's copy of it."""
    result: Any

    @property
    def harness(self) -> str:
        return ",".join(self.harnesses)


class Scan(NamedTuple):
    sessions: list[SessionInfo]
    keys: bytes
    """64-bit checksums of the session and request ids. Logs that share one must be joined."""
    needs_join: bool
    """Whether the log needs a join even on its own: it has several sources, or repeats events."""
    problems: dict[str, str]
    refused: tuple[str, ...] = ()
    """The sessions that are too large."""
    disk_answers: bytes | None = None
    """What the results depend on besides the logs: see `disk`. None if they cannot be cached."""

    def to_tuple(self) -> tuple[Any, ...]:
        """Marshal needs plain tuples, and pickle is many times faster with them."""
        return (list(map(tuple, self.sessions)), *self[1:])

    @classmethod
    def from_tuple(cls, fields: tuple[Any, ...]) -> Scan:
        return cls(list(map(SessionInfo._make, fields[0])), *fields[1:])


def scan_group(group: Group, analysis: Analysis) -> Scan:
    problems = Problems()
    reader = Reader(analysis.detail, problems)
    sessions, keys, needs_join = [], array("Q"), False
    # From this detail on, an analyser keeps something of each call.
    may_defer = not group.needs_join and analysis.detail >= Detail.OUTCOMES
    deferred: dict[str, int] = {}
    for events in reader.read_in_parts(group):
        scanned = _scan_events(events, analysis, may_defer)
        for name in list(scanned):
            session = scanned.pop(name)
            if name in reader.refused:
                continue
            if not group.needs_join:
                keys.extend(session.keys())
                needs_join = needs_join or session.needs_join()
            if isinstance(session.analyser, _EventCounter):
                deferred[name] = session.analyser.count
            sessions.append(session.info())
    if deferred and not needs_join:  # Otherwise the scan of the joined log replaces this one.
        results = dict(_analyse_one_by_one(reader.read_group(group), analysis, deferred))
        sessions = [each._replace(result=results.get(each.id, each.result)) for each in sessions]
    return Scan(sessions, keys.tobytes(), needs_join, dict(problems), tuple(reader.refused))


def _scan_events(
    events: Iterable[Event], analysis: Analysis, may_defer: bool
) -> dict[str, _ScannedSession]:
    sessions: dict[str, _ScannedSession] = {}
    session = source = via = None
    for event in events:
        if event.session != session or event.via != via or event.source != source:
            session, source, via = event.session, event.source, event.via
            if session not in sessions:
                is_deferred = may_defer and len(sessions) >= MOST_SESSIONS_AT_ONCE
                analyser = _EventCounter() if is_deferred else analysis.begin(session)
                sessions[session] = _ScannedSession(session, analyser)
            current = sessions[session]
            current.origins[source, via] = None
            see = current.analyser.see
        name = event.name
        if name == "session.info":  # It is no activity.
            see(event)
            continue
        if ts := event.ts:
            if ts > current.end:
                current.end = ts
            if ts < current.start:
                current.start = ts
        if name == "model.request":
            if request := event.attrs.get("request_id"):
                current.requests.append(_checksum(request))
            if "origin_session" in event.attrs:
                current.has_copies = True
        elif name == "trace.source":
            current.declarations.append(event.attrs)
            current.harness_sessions.add(event.attrs.get("harness_session"))
            see(event)
            continue
        elif name == LAST_RECORD:
            continue
        elif via != "log":
            # A recorded event names its harness session too, in case the declaration is lost.
            current.harness_sessions.add(event.attrs.get("harness_session"))
        current.active = True
        see(event)
    return sessions


class _EventCounter:
    """Replaces the analysis in the first pass over a collection, to find where a session ends."""

    count = 0

    def see(self, event: Event) -> None:
        self.count += 1

    def result(self) -> None:
        return None


def _analyse_one_by_one(
    events: Iterable[Event], analysis: Analysis, unread: dict[str, int]
) -> Iterator[tuple[str, Any]]:
    """Finish each session at its last event. `unread` has the number of events in each."""
    analysers: dict[str, SessionAnalyser] = {}
    for event in events:
        if (session := event.session) in unread and event.name != LAST_RECORD:
            if session not in analysers:
                analysers[session] = analysis.begin(session)
            analysers[session].see(event)
            unread[session] -= 1
            if not unread[session]:
                del unread[session]
                yield session, analysers.pop(session).result()
    for session in unread:  # The log was shortened between the two passes.
        yield session, (analysers.get(session) or analysis.begin(session)).result()


def _checksum(text: str) -> int:
    """With 32 bits, the ids of a large history would collide, and cause needless joins."""
    return checksum_of_bytes(text.encode("utf-8", "replace"))


class _ScannedSession:
    def __init__(self, session: str, analyser: SessionAnalyser) -> None:
        self.id = session
        self.analyser = analyser
        # These sort after and before every time.
        self.start, self.end = "~", ""
        self.origins: dict[tuple[str, str], None] = {}
        self.declarations: list[dict[str, Any]] = []
        self.requests = array("Q")
        self.harness_sessions: set[Any] = set()
        self.has_copies = self.active = False

    def aliases(self) -> set[str]:
        return self.harness_sessions - {self.id, None, ""}

    def keys(self) -> array[int]:
        others = (name for attrs in self.declarations for name in attrs.get("other_sessions", ()))
        names = {self.id, *self.aliases(), *others}
        keys = array("Q", [_checksum(f"session {name}") for name in sorted(names)])
        for attrs in self.declarations:
            # Other harnesses number their requests from the start in each session.
            if attrs.get("global_ids"):
                return keys + self.requests
        return keys

    def needs_join(self) -> bool:
        return (
            self.has_copies
            or max(len(self.origins), len(self.declarations), len(self.aliases())) > 1
            or "exec" in _harnesses_and_sources(*self.origins)[1]
            or bool(repeated(self.requests))
        )

    def info(self) -> SessionInfo:
        cwd = parent = None
        inherited = bool(self.declarations)
        for attrs in self.declarations:
            cwd = cwd or attrs.get("cwd") or None
            parent = parent or attrs.get("parent_session") or None
            inherited = inherited and bool(attrs.get("inherited"))
        harnesses, sources = _harnesses_and_sources(*self.origins)
        start, end = (self.start, self.end) if self.end else (None, None)
        aliases = tuple(sorted(self.aliases()))
        facts = (harnesses, sources, start, end, cwd, parent, aliases, self.active, inherited)
        return SessionInfo(self.id, *facts, self.analyser.result())


@lru_cache(maxsize=64)
def _harnesses_and_sources(*origins: tuple[str, str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    harnesses = {source for source, via in origins if via != "exec"}
    return (
        tuple(sorted(map(sys.intern, harnesses or {source for source, _ in origins}))),
        tuple(sorted({via for _, via in origins})),
    )
