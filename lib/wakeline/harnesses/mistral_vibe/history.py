"""Turn the chunk stores of a Vibe 3 session and its sub-agents into events.

A store's history is a list of entries. Vibe calls the entry of a tool call an "effect".
"""

from __future__ import annotations

import heapq
import os
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from wakeline.base import times
from wakeline.base.timeline import interleave
from wakeline.harnesses import attributes
from wakeline.harnesses.calls import text_in
from wakeline.harnesses.logs import LAST_RECORD, Detail
from wakeline.harnesses.mistral_vibe import NAME, layout, records, results, tools
from wakeline.harnesses.mistral_vibe.background import Processes
from wakeline.harnesses.mistral_vibe.records import Meta
from wakeline.harnesses.mistral_vibe.responses import ModelCall, Response, Responses
from wakeline.harnesses.mistral_vibe.store import Store, open_store
from wakeline.harnesses.mistral_vibe.store_records import Entry
from wakeline.harnesses.truncate import truncate_long_strings
from wakeline.io.jsonl import Problems
from wakeline.trace.events import Event, drop_none

COMPLETENESS = [
    *("prompt.submitted", "assistant.message", "model.request", "tool.pre", "tool.post"),
    *("agent.start", "agent.end", "context.compacted"),
]
_INHERITED_PREFIX = "imported-"
_DISCOVERY_PREFIX = "effect-tool-discovery-"
# The name of an effect that was stopped before it began.
_UNNAMED = "tool"
_LAUNCH_KEYS = ("call_id", "agent_type", "description")


def read(files: Sequence[str], detail: Detail, problems: Problems) -> Iterator[Event]:
    first, *children = (
        os.path.dirname(path) for path in files if os.path.basename(path) == layout.CURRENT
    )
    if (store := open_store(first, problems)) is None:
        return
    meta_path = os.path.join(first, layout.META)
    meta = records.read_meta(meta_path, problems) if meta_path in files else Meta()
    state, session, parent = store.session, store.id, store.session.parent_session_id
    if is_orphan := session.startswith(layout.CHILD_PREFIX):
        session, parent = parent or session, None
    source = drop_none(
        completeness=COMPLETENESS, harness_session=session, cwd=meta.cwd, parent_session=parent
    )
    start = times.normalise(state.created_at or meta.start_time)
    yield Event(start, session, NAME, "log", "trace.source", source)
    if info := meta.info():
        yield Event(start, session, NAME, "log", "session.info", info)

    main = _AgentHistory(store, session, store.id if is_orphan else None, meta, detail).events()
    agents = [_SubAgent(folder, session, detail, problems) for folder in children]
    yield from interleave([main, *agents], attrgetter("ts"))
    end = times.normalise(state.updated_at or meta.end_time)
    yield Event(end, session, NAME, "log", LAST_RECORD, {})


class _SubAgent:
    """A sub-agent's events. Each iteration opens the store again, so none stays in memory."""

    def __init__(self, folder: str, session: str, detail: Detail, problems: Problems) -> None:
        self._folder, self._session = folder, session
        self._detail, self._problems = detail, problems

    def __iter__(self) -> Iterator[Event]:
        if store := open_store(self._folder, self._problems):
            yield from _AgentHistory(store, self._session, store.id, Meta(), self._detail).events()
            end = times.normalise(store.session.updated_at)
            yield Event(end, self._session, NAME, "log", "agent.end", {"agent_id": store.id})


class _AgentHistory:
    """Builds the events of one agent from its store's history."""

    def __init__(
        self, store: Store, session: str, agent: str | None, meta: Meta, detail: Detail
    ) -> None:
        self._store, self._session, self._agent = store, session, agent
        self._model, self._cwd, self._detail = meta.model_attrs(), meta.cwd, detail
        self._processes = Processes()
        self._responses = Responses(store)
        self._call_of_action = store.earlier_journal.call_of_action | store.journal.call_of_action
        self._hooked_call_ids: deque[str] = deque(maxlen=64)
        self._inherited_prompts = 0
        self._compactions_ahead = store.checkpoint.compaction_count

        self._ts: str | None = None
        self._queue: list[tuple[str, int, Event]] = []
        self._event_count = self._request_count = 0
        self._request: str | None = None
        self._inferred_action: str | None = None
        self._last_call_end = ""
        self._journal_tokens: Counter[str] = Counter()
        self._lacks_counts = False
        self._may_lack_scripts = bool(self._compactions_ahead)
        # A compaction removes earlier responses from the context. Only their number is known.
        self._lost_requests: int | None = None
        if self._compactions_ahead and (answered := store.answered_requests()):
            self._lost_requests = answered - self._compactions_ahead - self._responses.in_generation

    def events(self) -> Iterator[Event]:
        for entry in self._store.entries():
            self._ts = max(times.normalise(entry.created_at) or "", self._ts or "") or None
            self._add_entry(entry)
            while self._queue and self._queue[0][0] <= (self._ts or ""):
                yield from self._processes.release([heapq.heappop(self._queue)[2]])
        self._ts = max(self._last_call_end, self._ts or "") or None
        self._finish()
        self._processes.close_all()
        yield from self._processes.release(event for _, _, event in sorted(self._queue))

    def _emit(self, name: str, attrs: dict[str, Any], ts: str | None = None) -> Event:
        attrs = drop_none(agent_id=self._agent) | attrs
        event = Event(ts or self._ts, self._session, NAME, "log", name, attrs)
        self._enqueue(event)
        return event

    def _enqueue(self, event: Event) -> None:
        self._event_count += 1
        heapq.heappush(self._queue, (event.ts or "", self._event_count, event))

    def _add_entry(self, entry: Entry) -> None:
        if entry.id.startswith(_INHERITED_PREFIX):
            if entry.role == "user" and not self._compactions_ahead:
                self._inherited_prompts += 1
                self._responses.drop_inherited(self._inherited_prompts)
            return
        match entry.type:
            case "message" if entry.role == "user":
                self._prompt(entry)
            case "message" if entry.role == "assistant":
                self._assistant_message(entry)
            case "effect":
                self._effect(entry)
            case "notice" if entry.detail.tool_call_id and entry.detail.scope == "pre_tool":
                if entry.detail.kind == "hook_run_completed":
                    self._hooked_call_ids.append(entry.detail.tool_call_id)
            case "checkpoint" if entry.kind == "compaction":
                self._compaction(entry)
            case unknown if unknown not in ("notice", "callback") and entry.detail.tool_name:
                payload = {"tool_name": entry.detail.tool_name}
                self._emit("harness.other", drop_none(hook_event=unknown, payload=payload))

    def _prompt(self, entry: Entry) -> None:
        if entry.source == "harness":
            return
        self._hooked_call_ids.clear()
        self._inferred_action = None
        if self._agent is None and not records.is_scheduled(entry.user_display_content):
            text = records.text_of(entry.content)
            self._emit("prompt.submitted", drop_none(text=text, record_id=entry.id or None))

    def _compaction(self, entry: Entry) -> None:
        has_failed = isinstance(entry.details, dict) and entry.details.get("error")
        if entry.generation_status != "in_progress" and not has_failed:
            self._compactions_ahead = max(self._compactions_ahead - 1, 0)
            self._emit("context.compacted", drop_none(trigger=text_in(entry.details, "trigger")))

    def _assistant_message(self, entry: Entry) -> None:
        text, action = records.text_of(entry.content), entry.id.removeprefix("assistant-")
        index = self._responses.by_action(action)
        if index is None and not self._compactions_ahead:
            index = self._responses.by_text(text.strip())
        if index is None:
            self._infer_request()
            self._inferred_action = action
        else:
            self._advance_to(index)
        if text.strip() and self._detail >= Detail.EFFECTS:
            self._emit("assistant.message", drop_none(text=text, request_id=self._request))

    def _effect(self, entry: Entry) -> None:
        detail = entry.detail
        name = detail.tool_name or _UNNAMED
        attrs = tools.call(name, detail.input, self._cwd)
        call_id, call = self._match_call(entry, None if name == _UNNAMED else attrs)
        if call and name == _UNNAMED and call.id == call_id:
            attrs = dict(call.attrs)
        attrs |= drop_none(call_id=call_id, request_id=self._request)
        child = detail.child_session_id if attrs["kind"] == "agent" else None
        if child:
            attrs |= drop_none(description=detail.agent_name)
        self._emit("tool.pre", attrs)
        if child:
            launch = {key: attrs[key] for key in _LAUNCH_KEYS if key in attrs}
            self._emit("agent.start", launch | {"agent_id": child})

        ended = max(times.normalise(entry.updated_at) or "", self._ts or "")
        self._last_call_end = max(self._last_call_end, ended)
        if self._detail >= Detail.OUTCOMES:
            result = dict(attrs)
            state = entry.state
            if self._detail < Detail.EFFECTS:
                state.output, state.output_text = map(
                    truncate_long_strings, (state.output, state.output_text)
                )
            fields = results.add_state(result, state)
            if "outcome" in result or state.status == "completed":
                event = self._emit("tool.post", result, ended)
                for finished in self._processes.add_result(event, fields):
                    self._enqueue(finished)

    def _match_call(
        self, entry: Entry, attrs: dict[str, Any] | None
    ) -> tuple[str | None, ModelCall | None]:
        """Return an effect's call id and the model's call, and emit the requests up to it."""
        responses = self._responses
        call_id = self._call_of_action.get(entry.id.removeprefix("effect-"))
        is_journalled = call_id is not None
        if entry.id.startswith(_DISCOVERY_PREFIX):
            call_id = entry.id.removeprefix(_DISCOVERY_PREFIX)
        elif call_id is None and len(self._hooked_call_ids) == 1:
            call_id = self._hooked_call_ids[0]
        found = None
        if is_journalled or not self._compactions_ahead:
            found = responses.by_call_id(call_id) if call_id else responses.by_effect(attrs)

        call = None
        if found:
            index, call = found
            self._advance_to(index)
            call.has_entry = True
            if call_id is None and not (call.is_script and attrs):
                call_id = call.id
        else:
            if self._inferred_action is None and (self._ts or "") >= self._last_call_end:
                self._infer_request()
            self._inferred_action = None
        if call_id and call_id in self._hooked_call_ids:
            self._hooked_call_ids.remove(call_id)
        elif call_id is None and self._hooked_call_ids:
            call_id = self._hooked_call_ids.popleft()
        return call_id or entry.id or None, call

    def _advance_to(self, index: int) -> None:
        responses = self._responses
        while responses.index < index:
            self._emit_unmatched_calls()
            responses.index += 1
            self._emit_request(responses.all[responses.index])

    def _emit_unmatched_calls(self) -> None:
        """Emit the current response's calls that have no history entry, and failed scripts."""
        if self._request is None or self._responses.index < 0:
            return
        for call in self._responses.all[self._responses.index].calls:
            if not call.has_entry or (call.is_script and call.outcome == "error"):
                attrs = call.attrs | drop_none(call_id=call.id, request_id=self._request)
                self._emit("tool.pre", attrs)
                if call.outcome:
                    self._emit("tool.post", attrs | {"outcome": call.outcome})

    def _infer_request(self) -> None:
        if self._lost_requests is None or self._lost_requests > 0:
            self._lost_requests = self._lost_requests and self._lost_requests - 1
            self._emit_request(Response())

    def _emit_request(self, response: Response) -> None:
        for report in response.notifications:
            if finished := self._processes.add_report(report, self._ts):
                self._enqueue(finished)
        # Vibe deletes old journals with their ids, so only a request's number is a stable id.
        self._request_count += response.purpose is None
        request = f"{self._store.id}:{response.action if response.purpose else self._request_count}"
        attrs = drop_none(request_id=request, **self._model, purpose=response.purpose)
        self._emit("model.request", attrs | response.counts)
        if response.purpose is None:
            self._request = request
            self._journal_tokens.update(response.counts)
            if not response.counts:
                self._lacks_counts = True
                self._may_lack_scripts |= any(call.is_script for call in response.calls)

    def _finish(self) -> None:
        self._advance_to(len(self._responses.all) - 1)
        self._emit_unmatched_calls()
        while self._lost_requests is not None and self._lost_requests > 0:
            self._infer_request()
        total = self._store.total_before_journals()
        total.update(self._journal_tokens)
        for key, count in self._store.latest_total().items():
            total[key] = max(total[key], count)
        if total and (self._lacks_counts or total != self._journal_tokens):
            # Vibe's own total leaves out the responses that run a script.
            partial = self._may_lack_scripts or None
            self._emit(
                "usage.total",
                attributes.cap_counts(total) | drop_none(**self._model, partial=partial),
            )
