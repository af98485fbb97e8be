"""Read the message logs of Vibe 1 and 2, which state no times and only total tokens."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from wakeline.base import times
from wakeline.harnesses.logs import LAST_RECORD, Detail
from wakeline.harnesses.mistral_vibe import NAME, layout, records, results, tools
from wakeline.harnesses.mistral_vibe.background import Processes
from wakeline.harnesses.mistral_vibe.records import ChildLink, MessageRecord, Meta, Stats
from wakeline.io.jsonl import Lines, Problems
from wakeline.trace.events import Event, drop_none

COMPLETENESS = [
    *("prompt.submitted", "assistant.message", "model.request", "tool.pre", "tool.post"),
    *("agent.start", "agent.end"),
]
_FOLDER_NAME = re.compile(r".*_([0-9]{8})_([0-9]{6})_(\w+)")
_DOCUMENT_START = re.compile(rb'\s*+\{\s*+(\Z|"metadata"|"messages")')
_AFTER_COMPACTION = "You are continuing a trajectory after a context compaction"


@dataclass
class _AgentLog:
    """The log of a session or a sub-agent, from one folder or one document."""

    location: str
    meta: Meta = field(default_factory=Meta)
    messages: Iterable[MessageRecord] = ()
    children: list[_AgentLog] = field(default_factory=list)

    @property
    def id(self) -> str:
        name = os.path.basename(self.location)
        found = _FOLDER_NAME.fullmatch(name)
        return self.meta.session_id or (found[3] if found else name) or NAME

    @property
    def start(self) -> str | None:
        found = _FOLDER_NAME.fullmatch(os.path.basename(self.location))
        return times.normalise(self.meta.start_time or (found and f"{found[1]}T{found[2]}"))


def read(files: Sequence[str], detail: Detail, problems: Problems) -> Iterator[Event]:
    log, forked_from = _load(files, detail, problems)
    if log is None:
        return
    meta = log.meta
    session, agent, parent = log.id, None, meta.parent_session_id
    if parent and os.path.basename(os.path.dirname(log.location)) == layout.AGENTS:
        session, agent, parent = parent, log.id, None
    source = drop_none(
        completeness=COMPLETENESS,
        harness_session=session,
        cwd=meta.cwd,
        parent_session=parent,
    )
    yield Event(log.start, session, NAME, "log", "trace.source", source)
    if agent is None and (info := meta.info()):
        yield Event(log.start, session, NAME, "log", "session.info", info)
    yield from _EventBuilder(log, session, agent, detail).events(forked_from)
    yield Event(times.normalise(meta.end_time), session, NAME, "log", LAST_RECORD, {})


def _load(
    files: Sequence[str], detail: Detail, problems: Problems
) -> tuple[_AgentLog | None, _AgentLog | None]:
    """The session with its sub-agents, and the session that it forked from."""
    if os.path.basename(files[0]) not in (*layout.MESSAGES, layout.META):
        return _load_single_file(files[0], detail, problems), None
    folders: dict[str, _AgentLog] = {}
    for path in files:
        folder, name = os.path.split(path)
        log = folders.setdefault(folder, _AgentLog(folder))
        if name == layout.META:
            log.meta = records.read_meta(path, problems)
        else:
            log.messages = _messages(Lines(path, problems), detail)
    first, *others = folders.values()
    forked_from = None
    for log in others:
        if not log.location.startswith(os.path.join(first.location, "")):
            forked_from = log if log.id == first.meta.parent_session_id else None
        else:
            folders.get(os.path.dirname(os.path.dirname(log.location)), first).children.append(log)
    return first, forked_from


def _load_single_file(path: str, detail: Detail, problems: Problems) -> _AgentLog | None:
    name = os.path.basename(path).partition(".json")[0]
    if not _DOCUMENT_START.match(next(filter(bytes.strip, Lines(path, Problems())), b"")):
        return _AgentLog(name, messages=_messages(Lines(path, problems), detail))
    if (document := records.read_file(records.DOCUMENTS, path, problems)) is None:
        return None
    texts = map(bytes, document.messages)
    return _AgentLog(name, document.metadata, _messages(Lines(path, problems), detail, texts))


def _messages(
    lines: Lines, detail: Detail, texts: Iterable[bytes] | None = None
) -> Iterator[MessageRecord]:
    for text in lines if texts is None else texts:
        message = records.message_in(text, detail)
        if message is None or message.role not in layout.ROLES:
            lines.skip(text)
        else:
            yield message


class _EventBuilder:
    """Builds one agent's events. A sub-agent's events follow the call that launched it."""

    def __init__(self, log: _AgentLog, session: str, agent: str | None, detail: Detail) -> None:
        self._log, self._session, self._agent, self._detail = log, session, agent, detail
        self._processes = Processes()
        self._model = log.meta.model_attrs()
        self._steps = 0
        self._running: dict[str | None, tuple[dict[str, Any], bool]] = {}
        self._links = {link.session_id: link for link in log.meta.child_sessions or ()}
        self._children: defaultdict[str | None, list[_AgentLog]] = defaultdict(list)
        for child in sorted(log.children, key=lambda child: child.start or ""):
            self._children[self._links.get(child.id, ChildLink()).tool_call_id].append(child)

    def events(self, forked_from: _AgentLog | None = None) -> Iterator[Event]:
        for event in self._events(forked_from):
            yield from self._processes.release([event])
        self._processes.close_all()
        yield from self._processes.release(())

    def _events(self, forked_from: _AgentLog | None) -> Iterator[Event]:
        copied = {message.message_id for message in forked_from.messages} if forked_from else set()
        for message in self._log.messages:
            # A fork starts with copies. A tool result has no id, and is a copy if it follows one.
            if copied and (message.message_id is None or message.message_id in copied):
                continue
            copied.clear()
            if message.role == "user":
                yield from self._user(message)
            elif message.role == "assistant":
                yield from self._assistant(message)
            elif message.role == "tool":
                yield from self._result(message)
        for children in self._children.values():
            for child in children:
                yield from self._sub_agent(child, {})
        if counts := self._own_counts(forked_from.meta.stats if forked_from else None):
            yield self._event("usage.total", self._attrs(**counts, **self._model))

    def _event(self, name: str, attrs: dict[str, Any]) -> Event:
        return Event(None, self._session, NAME, "log", name, attrs)

    def _attrs(self, **attrs: object) -> dict[str, Any]:
        return drop_none(**attrs, agent_id=self._agent)

    def _user(self, message: MessageRecord) -> Iterator[Event]:
        text = records.text_of(message.content)
        if message.context_boundary == "compaction" or text.startswith(_AFTER_COMPACTION):
            yield self._event("context.compacted", self._attrs())
        elif not message.injected:
            self._steps += 1
            if self._agent is None and not records.is_scheduled(message.user_display_content):
                yield self._event(
                    "prompt.submitted", drop_none(text=text, record_id=message.message_id)
                )

    def _assistant(self, message: MessageRecord) -> Iterator[Event]:
        if message.injected:
            return
        self._steps += 1
        request = message.message_id or f"{self._log.id}:{self._steps}"
        yield self._event("model.request", self._attrs(request_id=request, **self._model))
        if self._detail >= Detail.EFFECTS and (text := records.text_of(message.content)).strip():
            yield self._event("assistant.message", self._attrs(text=text, request_id=request))
        for call in message.tool_calls or ():
            yield from self._call(call, request)

    def _call(self, call: records.ToolCallRecord, request: str) -> Iterator[Event]:
        attrs = self._attrs(call_id=call.id, request_id=request)
        arguments = records.arguments_of(call.function.arguments)
        attrs |= tools.call(call.function.name or "", arguments, self._log.meta.cwd)
        self._running[call.id] = attrs, bool(call.presentation)
        yield self._event("tool.pre", attrs)
        if attrs["kind"] != "agent":
            return
        if call.id and call.id in self._children:
            for child in self._children.pop(call.id):
                yield from self._sub_agent(child, attrs)
        elif not self._links and self._children[None]:
            # Early versions do not link sub-agents to calls, so match them in order.
            yield from self._sub_agent(self._children[None].pop(0), attrs)

    def _sub_agent(self, child: _AgentLog, launch: dict[str, Any]) -> Iterator[Event]:
        link = self._links.get(child.id, ChildLink())
        attrs = drop_none(agent_id=child.id, call_id=launch.get("call_id", link.tool_call_id))
        yield self._event(
            "agent.start", attrs | drop_none(agent_type=link.agent or launch.get("agent_type"))
        )
        yield from _EventBuilder(child, self._session, child.id, self._detail).events()
        yield self._event("agent.end", attrs)

    def _result(self, message: MessageRecord) -> Iterator[Event]:
        call = message.tool_call_id
        started, keeps_results = self._running.pop(call, ({}, False))
        attrs = dict(started) or self._attrs(call_id=call) | tools.call(message.name or "", None)
        fields = results.add_message(attrs, message, keeps_results=keeps_results)
        result = self._event("tool.post", attrs)
        yield from self._processes.add_result(result, fields)
        yield result

    def _own_counts(self, earlier: Stats | None) -> dict[str, Any]:
        """The totals, minus any that a rewind or a compaction carried over. A fork has none."""
        stats = self._log.meta.stats or Stats()
        counts, before = stats.counts(), earlier.counts() if earlier else {}
        if earlier is None or any(counts.get(key, 0) < count for key, count in before.items()):
            return counts
        inherited_steps = (stats.steps or 0) - self._steps
        if stats.steps is not None and 2 * inherited_steps < (earlier.steps or 0):
            return counts
        return {key: count - before.get(key, 0) for key, count in counts.items()}
