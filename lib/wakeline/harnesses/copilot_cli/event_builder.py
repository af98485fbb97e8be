"""Turn the records of one Copilot CLI session into events."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wakeline.base import times
from wakeline.harnesses.call_directory import add_cwd
from wakeline.harnesses.copilot_cli import NAME, results, tools
from wakeline.harnesses.copilot_cli.background import Shells
from wakeline.harnesses.copilot_cli.header import Header
from wakeline.harnesses.copilot_cli.permissions import Permissions
from wakeline.harnesses.copilot_cli.records import Data, Notification, Record
from wakeline.harnesses.copilot_cli.totals import Totals
from wakeline.harnesses.logs import LAST_RECORD, Detail
from wakeline.io import jsonl
from wakeline.io.decoding import Raw, decode_lenient
from wakeline.trace.events import Event, drop_none

COMPLETENESS = [
    *("prompt.submitted", "assistant.message", "model.request", "tool.pre", "tool.post"),
    *("agent.start", "agent.end", "context.compacted", "error"),
]
_PURPOSES = {
    "conversation-background": "background",
    "conversation-compaction": "compaction",
    "conversation-sampling": "sampling",
}


@dataclass(slots=True)
class _Response:
    """An agent's latest response. It is logged as a usage record and any number of messages."""

    attrs: dict[str, Any]
    api_call: str | None
    has_message: bool = False


class EventBuilder:
    def __init__(self, header: Header, detail: Detail) -> None:
        self._header, self._session, self._detail = header, header.session, detail
        self._events: list[Event] = []
        self._has_started = False

        # The current record's time, id and sub-agent, and the response that it continues.
        self._ts: str | None = None
        self._record_id: str | None = None
        self._agent: str | None = None
        self._continued_response: _Response | None = None

        self._last_time: object = None
        self._cwd = header.cwd
        self._info: dict[str, str] = {}
        self._totals = Totals(is_fork=header.copied_lines > 0)
        self._request_hashes: set[int] = set()
        self._responses: dict[str | None, _Response] = {}
        self._models: dict[str | None, str] = {}
        self._has_api_call_ids = False
        self._compaction_is_counted = False
        self._agent_by_call: dict[str, str] = {}
        self._requested_calls: dict[str | None, dict[str, Any]] = {}
        self._running_calls: dict[str | None, dict[str, Any]] = {}
        self._permissions = Permissions()
        self._shells = Shells()
        self._ignored_calls: set[str | None] = set()
        self._own_reads: dict[str | None, dict[str, Any]] = {}
        self._shell_sessions: set[str] = set()

    def add_record(self, record: Record, data: Data) -> list[Event]:
        """Add a record, and return the events that can no longer change."""
        parent_call = data.parent_tool_call_id or (data.usage and data.usage.parent_tool_call_id)
        child_agent = self._agent_by_call.get(parent_call, parent_call) if parent_call else None
        self._agent, self._record_id = record.agent_id or child_agent, record.id
        self._continued_response = self._response_continued_by(record, data)
        ready = [] if self._continued_response else self._flush()
        self._ts = times.normalise(record.timestamp)
        if not self._has_started:
            self._emit_source(data if record.type == "session.start" else Data())
        if handler := HANDLERS.get(record.type or ""):
            handler(self, data)
        else:
            payload = drop_none(tool_name=data.tool_name) or None
            self._emit("harness.other", self._attrs(hook_event=record.type, payload=payload))
        self.note_time(record)
        return self._shells.release(ready)

    def note_time(self, record: Record) -> None:
        self._last_time = record.timestamp or self._last_time

    def add_copied_record(self, data: Data) -> None:
        """Add a record that a fork copied from its parent session. It gives no events."""
        self._set_model(data)
        self._totals.add_copied_record(data)

    def finish(self) -> list[Event]:
        ready = self._flush()
        if self._has_started:
            self._ts, self._agent = times.normalise(self._last_time), None
            for call in list(self._requested_calls):
                self._begin_call(call)
            for attrs in self._totals.attributes():
                self._emit("usage.total", attrs)
            self._emit(LAST_RECORD, {})
        self._shells.close_all()
        return self._shells.release(ready + self._events)

    def _flush(self) -> list[Event]:
        ready, self._events = self._events, []
        for event in ready:
            if event.name == "model.request" and "purpose" not in event.attrs:
                self._totals.add_request(event.attrs)
        return ready

    def _emit(self, name: str, attrs: dict[str, Any]) -> None:
        self._events.append(Event(self._ts, self._session, NAME, "log", name, attrs))

    def _attrs(self, **attrs: object) -> dict[str, Any]:
        """The attributes that are not None, with the id of the current sub-agent."""
        return drop_none(**attrs, agent_id=self._agent)

    def _emit_source(self, start: Data) -> None:
        self._has_started = True
        self._session = start.session_id or self._session
        attrs = drop_none(
            completeness=COMPLETENESS,
            harness_session=self._session,
            cwd=self._header.cwd,
            version=start.copilot_version,
            parent_session=self._header.parent or start.parent_session,
        )
        self._emit("trace.source", attrs)
        self._emit_info(title=self._header.title)

    def _emit_info(self, **stated: str | None) -> None:
        changed = {
            key: text for key, text in stated.items() if text and text != self._info.get(key)
        }
        if changed and not self._agent:
            self._info |= changed
            self._emit("session.info", changed)

    def _set_context(self, data: Data) -> None:
        context = data.context or data
        if not self._agent:
            self._cwd = context.cwd or self._cwd
        self._emit_info(branch=context.branch, title=data.title)

    def _start(self, data: Data) -> None:
        self._set_model(data)
        self._set_context(data)

    def _set_model(self, data: Data) -> None:
        if model := data.new_model or data.selected_model:
            self._models[self._agent] = model

    def _resume(self, data: Data) -> None:
        # Calls that are still open ended when the previous process did.
        self._ts = times.normalise(self._last_time)
        self._abandon_calls(lambda _: True)
        self._shells.close_all()
        self._start(data)

    def _shutdown(self, data: Data) -> None:
        self._abandon_calls(lambda _: True)
        self._totals.add_shutdown(data)

    def _abort(self, data: Data) -> None:
        self._abandon_calls(lambda attrs: attrs.get("agent_id") == self._agent)

    def _error(self, data: Data) -> None:
        self._emit("error", self._attrs(reason=data.error_type, message=data.message))

    def _prompt(self, data: Data) -> None:
        if self._agent or data.source not in (None, "user") or data.is_autopilot_continuation:
            return
        if (text := tools.typed_text(data.content or "")) or data.attachments:
            self._emit("prompt.submitted", drop_none(text=text, record_id=self._record_id))

    def _begin_turn(self, data: Data) -> None:
        self._responses.pop(self._agent, None)

    def _response_continued_by(self, record: Record, data: Data) -> _Response | None:
        """The agent's latest response, if this record is another part of it."""
        response = self._responses.get(self._agent)
        if response is None:
            return None
        if record.type == "session.usage_record" and data.usage:
            api_call = data.usage.api_call_id
            is_same = api_call and api_call == response.api_call and "input" not in response.attrs
        elif record.type != "assistant.message":
            is_same = False
        elif data.api_call_id and response.api_call:
            is_same = data.api_call_id == response.api_call
        else:
            is_same = bool(data.chunk_index) or not response.has_message
        return response if is_same else None

    def _emit_request(self, model: str | None, purpose: str | None = None) -> dict[str, Any]:
        # Use the record's id, because a provider's request ids are not always unique.
        request = self._record_id
        if not request or hash(request) in self._request_hashes:
            request = f"request-{len(self._request_hashes) + 1}"
        self._request_hashes.add(hash(request))
        model = model or self._models.get(self._agent)
        attrs = self._attrs(request_id=request, model=model, purpose=purpose)
        self._emit("model.request", attrs)
        return attrs

    def _usage(self, data: Data) -> None:
        if (usage := data.usage) is None:
            return
        # trace-exec in a sub-agent's shell sees a session id that only this record states.
        shell_session = usage.accounting and usage.accounting.source_session_id
        if self._agent and shell_session and shell_session not in self._shell_sessions:
            self._shell_sessions.add(shell_session)
            self._emit("trace.source", self._attrs(harness_session=shell_session))
        if purpose := _PURPOSES.get(usage.interaction_type or ""):
            self._emit_request(usage.model, purpose).update(usage.counts())
            self._compaction_is_counted |= purpose == "compaction"
            return
        self._has_api_call_ids |= bool(usage.api_call_id)
        response = self._continued_response or self._start_response(usage.model, usage.api_call_id)
        response.attrs.update(usage.counts())

    def _start_response(self, model: str | None, api_call: str | None) -> _Response:
        response = self._responses[self._agent] = _Response(self._emit_request(model), api_call)
        return response

    def _message(self, data: Data) -> None:
        # To fetch a background job's output, the CLI writes an assistant message of its own.
        is_from_model = data.api_call_id or data.model or data.output_tokens is not None
        if self._has_api_call_ids and data.tool_requests and not (is_from_model or data.content):
            self._ignored_calls.update(call.tool_call_id for call in data.tool_requests)
            return
        self._has_api_call_ids |= bool(data.api_call_id)
        response = self._continued_response or self._start_response(data.model, data.api_call_id)
        response.has_message = True
        attrs = response.attrs
        if data.output_tokens is not None:
            attrs["output"] = max(data.output_tokens, attrs.get("output", 0))
        request = attrs["request_id"]
        if data.content and data.content.strip() and self._detail >= Detail.EFFECTS:
            self._emit("assistant.message", self._attrs(text=data.content, request_id=request))
        for call in data.tool_requests or ():
            if call.tool_call_id:
                self._ignored_calls.discard(call.tool_call_id)
                requested = self._call_attrs(call.tool_call_id, call.name, call.arguments)
                self._requested_calls[call.tool_call_id] = requested | {"request_id": request}

    def _call_attrs(self, call: str | None, name: str | None, encoded: Raw) -> dict[str, Any]:
        arguments = decode_lenient(encoded)
        if isinstance(arguments, str) and arguments.startswith("{"):
            arguments = jsonl.decode_object(arguments.encode(errors="replace")) or arguments
        attrs = self._attrs(call_id=call) | tools.call(name or "", arguments)
        if self._cwd != self._header.cwd:
            add_cwd(attrs, self._cwd, self._header.cwd)
        return attrs

    def _start_call(self, data: Data) -> None:
        call = data.tool_call_id
        if call in self._ignored_calls:
            if data.tool_name in tools.SHELL_REPORTS:
                self._own_reads[call] = self._call_attrs(call, data.tool_name, data.arguments)
            return
        if call not in self._requested_calls:
            self._requested_calls[call] = self._call_attrs(call, data.tool_name, data.arguments)
            if response := self._responses.get(self._agent):
                self._requested_calls[call]["request_id"] = response.attrs["request_id"]
        self._begin_call(call)

    def _begin_call(self, call: str | None) -> None:
        attrs = self._running_calls[call] = self._requested_calls.pop(call)
        self._emit("tool.pre", attrs)

    def _end_call(self, call: str | None) -> dict[str, Any]:
        """Close a call, and return a copy of its attributes."""
        if call in self._requested_calls:
            self._begin_call(call)
        return dict(self._running_calls.pop(call, self._attrs(call_id=call, kind="other")))

    def _complete_call(self, data: Data) -> None:
        call = data.tool_call_id
        is_shown = not data.is_user_requested and call not in self._ignored_calls
        attrs = self._end_call(call) if is_shown else self._own_reads.pop(call, None)
        if attrs is None:
            return
        results.add_completion(attrs, data)
        self._permissions.add_to_result(attrs, call, self._ts)
        result = Event(self._ts, self._session, NAME, "log", "tool.post", attrs)
        if ended := self._shells.add_result(result):
            self._events.append(ended)
        if is_shown:
            self._events.append(result)

    def _notify(self, data: Data) -> None:
        if isinstance(data.kind, Notification) and (
            ended := self._shells.add_notification(data.kind, self._agent, self._ts)
        ):
            self._events.append(ended)

    def _abandon_calls(self, is_affected: Callable[[dict[str, Any]], bool]) -> None:
        for call, attrs in (self._running_calls | self._requested_calls).items():
            if is_affected(attrs):
                outcome = self._permissions.take_denial(call) or {"outcome": "interrupted"}
                self._emit("tool.post", self._end_call(call) | outcome)
                self._ignored_calls.add(call)

    def _ask_permission(self, data: Data) -> None:
        call = self._permissions.add_request(data)
        if attrs := self._running_calls.get(call) or self._requested_calls.get(call):
            self._emit("permission.requested", dict(attrs))

    def _answer_permission(self, data: Data) -> None:
        self._permissions.add_answer(data, self._ts)

    def _start_agent(self, data: Data) -> None:
        call = data.tool_call_id
        self._agent = self._agent or call
        if call and self._agent:
            self._agent_by_call[call] = self._agent
        description = self._running_calls.get(call, {}).get("description")
        agent_type = data.agent_type or data.agent_name
        attrs = self._attrs(call_id=call, agent_type=agent_type, description=description)
        self._emit("agent.start", attrs)

    def _end_agent(self, data: Data) -> None:
        call = data.tool_call_id
        self._agent = self._agent or self._agent_by_call.get(call or "", call)
        if self._agent:
            self._abort(data)
            self._emit("agent.end", self._attrs(call_id=call))

    def _compacted(self, data: Data) -> None:
        if (usage := data.compaction_tokens_used) and not self._compaction_is_counted:
            self._emit_request(usage.model, "compaction").update(usage.counts())
        self._compaction_is_counted = False
        if data.success is not False:
            self._emit("context.compacted", self._attrs(trigger=data.trigger))


HANDLERS: dict[str, Callable[[EventBuilder, Data], None]] = {
    "session.start": EventBuilder._start,
    "session.context_changed": EventBuilder._set_context,
    "session.title_changed": EventBuilder._set_context,
    "system.notification": EventBuilder._notify,
    "session.model_change": EventBuilder._set_model,
    "session.resume": EventBuilder._resume,
    "session.shutdown": EventBuilder._shutdown,
    "session.error": EventBuilder._error,
    "session.usage_record": EventBuilder._usage,
    "session.compaction_complete": EventBuilder._compacted,
    "abort": EventBuilder._abort,
    "user.message": EventBuilder._prompt,
    "assistant.turn_start": EventBuilder._begin_turn,
    "assistant.message": EventBuilder._message,
    "tool.execution_start": EventBuilder._start_call,
    "tool.execution_complete": EventBuilder._complete_call,
    "permission.requested": EventBuilder._ask_permission,
    "permission.completed": EventBuilder._answer_permission,
    "subagent.started": EventBuilder._start_agent,
    "subagent.completed": EventBuilder._end_agent,
    "subagent.failed": EventBuilder._end_agent,
}
