"""Stream the rollouts of a session and of its sub-agents as one sequence of events."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from wakeline.base import times
from wakeline.base.timeline import interleave
from wakeline.harnesses.calls import text_in
from wakeline.harnesses.codex import NAME, prefilter, replay, threads
from wakeline.harnesses.codex.call_tracker import CallTracker
from wakeline.harnesses.codex.call_writer import CallWriter
from wakeline.harnesses.codex.event_buffer import EventBuffer
from wakeline.harnesses.codex.event_builder import EventBuilder, Family
from wakeline.harnesses.codex.records import Payload, entries
from wakeline.harnesses.codex.threads import REVIEW, Thread
from wakeline.harnesses.logs import LAST_RECORD, Detail, Log
from wakeline.io.jsonl import Problems
from wakeline.trace.events import Event, drop_none

if TYPE_CHECKING:
    from wakeline.trace.events import Attrs

COMPLETENESS = [
    "prompt.submitted",
    "assistant.message",
    "model.request",
    "tool.pre",
    "tool.post",
    "agent.start",
    "agent.end",
    "context.compacted",
]
_HISTORY_MODES = (None, "legacy", "paginated")
_HEAD_RECORDS = 8


class _Reading(NamedTuple):
    """What the threads of one session share while they are read."""

    session: str
    title: str | None
    family: Family
    launches: dict[str, Attrs]
    detail: Detail
    problems: Problems


def read(log: Log, detail: Detail, problems: Problems) -> Iterator[Event]:
    """Read the first file's session. A file of another session is only the parent of a fork."""
    found = list(map(threads.identify, log.files))
    path_of = {thread.id: thread.path for thread in found}
    session, family = next(
        each for each in threads.by_session(found).items() if found[0] in each[1]
    )
    launches: dict[str, Attrs] = {}
    has_reviewer = any(thread.parent and thread.role == REVIEW for thread in family)
    shared = Family(family[0].cwd, family[0].parent is None, has_reviewer)
    reading = _Reading(session, log.title, shared, launches, detail, problems)
    streams = [
        _ThreadEvents(each, path_of.get(each.history_source or ""), reading) for each in family
    ]
    has_source = False
    for event in interleave(streams, attrgetter("ts")):
        if event.name == "trace.source":
            if has_source:
                continue
            has_source = True
        elif event.name in ("agent.start", "agent.end"):
            event.attrs.update(launches.get(event.attrs["agent_id"], ()))
        yield event


class _ThreadEvents:
    """The events of one thread. Starts with a `trace.source`, as the parent may be missing."""

    def __init__(self, thread: Thread, parent_path: str | None, reading: _Reading) -> None:
        self._thread, self._reading = thread, reading
        self._agent = thread.id if thread.parent else None
        self._replay = replay.Replay(thread, parent_path)

    def __iter__(self) -> Iterator[Event]:
        thread = self._thread
        session, title, family, launches, detail, problems = self._reading
        lines = prefilter.Prefilter()
        records = entries(thread.path, problems, lines.select)
        if not (head := list(islice(records, _HEAD_RECORDS))):
            return
        meta = head[0][1] if head[0][0] == "session_meta" else Payload()
        if meta.history_mode not in _HISTORY_MODES:
            problems.unread(thread.path, f"unknown history mode {meta.history_mode!r}")
            return
        metas = sum(kind == "session_meta" for kind, _, _ in head)
        copied = self._replay.copied_entries(head) if thread.history_source or metas > 1 else 0
        if any(replay.is_imported(each) for _, each, _ in head):
            copied = max(copied, replay.imported_entries(thread.path))
            if copied == replay.ALL:
                return

        buffer = EventBuffer(session, self._agent)
        buffer.ts = times.normalise(head[0][2].timestamp) or times.normalise(meta.timestamp)
        cwd = thread.cwd or next(
            (each.cwd for kind, each, _ in head if kind == "turn_context"), None
        )
        has_turns = any(kind == "event.task_started" for kind, _, _ in head)
        yield self._source(buffer.ts, meta, cwd, has_turns)
        if self._agent:
            spawn = threads.nested_value(meta.source, "subagent", "thread_spawn")
            role = meta.agent_role or text_in(spawn, "agent_role") or thread.role
            buffer.emit("agent.start", drop_none(agent_type=role))

        writer = CallWriter(buffer, detail, family.cwd or cwd)
        writer.cwd = cwd
        calls = CallTracker(buffer, writer, detail, launches)
        calls.processes.expects_reports = meta.history_mode == "paginated"
        builder = EventBuilder(thread, family, buffer, calls, detail)
        for kind, payload, _ in islice(chain(head, records), copied):
            builder.inherit(kind, payload)
        handlers, normalise = builder.handlers(), times.normalise
        last = None
        for part in head[copied:], records:
            if part is records and detail in prefilter.LEVELS:
                lines.start(builder, calls)
            for kind, payload, record in part:
                last = record.timestamp or last
                if handler := handlers.get(kind):
                    buffer.ts = normalise(last) or buffer.ts
                    handler(payload)
                    if buffer.ready:
                        yield from buffer.ready
                        buffer.ready.clear()
                elif kind.endswith("_call") and not kind.startswith("event."):
                    buffer.ts = normalise(last) or buffer.ts
                    buffer.emit("harness.other", {"hook_event": kind})
        buffer.ts = normalise(last) or buffer.ts
        calls.finish()
        builder.add_info("title", title)
        buffer.emit(LAST_RECORD, {})
        yield from buffer.ready + buffer.pending

    def _source(self, ts: str | None, meta: Payload, cwd: str | None, has_turns: bool) -> Event:
        session, family = self._reading.session, self._reading.family
        completeness = [*COMPLETENESS, "turn.end"] if has_turns else list(COMPLETENESS)
        if not (family.has_main_thread or family.has_reviewer):
            completeness.remove("prompt.submitted")
        attrs = drop_none(
            completeness=completeness,
            harness_session=session,
            cwd=cwd,
            version=meta.cli_version,
            parent_session=None if self._agent else self._replay.copied_from,
        )
        return Event(ts, session, NAME, "log", "trace.source", attrs)
