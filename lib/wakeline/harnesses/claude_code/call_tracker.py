"""Write each tool call once, and pair it with its result."""

from __future__ import annotations

import sys
from typing import Any

from wakeline.harnesses.calls import fingerprint
from wakeline.harnesses.claude_code import tools
from wakeline.harnesses.claude_code.agents import AgentTracker
from wakeline.harnesses.claude_code.event_buffer import MIN_BUFFERED_EVENTS, EventBuffer
from wakeline.harnesses.claude_code.fingerprints import quick_fingerprint
from wakeline.harnesses.claude_code.records import Block, Record, ToolResult, targets_in
from wakeline.harnesses.claude_code.results import ResultReader
from wakeline.harnesses.logs import Detail
from wakeline.io.decoding import decode_lenient
from wakeline.trace.events import Event, drop_none

# The API's call ids are unique. A gateway may restart its numbering in each request.
_UNIQUE_ID_PREFIX = "toolu_"


class CallTracker:
    def __init__(self, buffer: EventBuffer, detail: Detail, agents: AgentTracker) -> None:
        self._wants_edits = detail >= Detail.USAGE
        self._wants_outcomes = detail >= Detail.OUTCOMES
        self._wants_texts = detail >= Detail.EFFECTS
        self._fingerprint = fingerprint if detail is Detail.EVERYTHING else quick_fingerprint
        self._buffer, self._agents = buffer, agents
        self.results = ResultReader(buffer.move_here, detail)
        self._open_calls: dict[str, Event] = {}
        self._results_without_call: dict[str | None, Event] = {}
        # Events of sub-agents' calls. One may turn out to be a copy of the main agent's call.
        self._agent_calls: dict[tuple[str | None, str | None], list[Event]] = {}
        self._first_tool_by_call: dict[str, str] = {}

    def release(self, flushed: list[Event]) -> None:
        """Forget the events that have left the buffer."""
        self._results_without_call.clear()
        for event in flushed:
            if event.name == "tool.pre":
                key = event.attrs.get("call_id"), event.attrs.get("request_id")
                self._agent_calls.pop(key, None)

    def add_call(self, block: Block, request: str | None, cwd: str | None) -> None:
        kind = tools.KINDS.get(block.name or "", "other")
        call = block.id
        if call and not self._is_new_call(call, block.name or "", request):
            if self._buffer.agent is None:
                for copy in self._agent_calls.pop((call, request), ()):
                    copy.attrs.pop("agent_id", None)
            return
        if kind == "edit" and not self._wants_edits:
            return
        attrs: dict[str, Any] = {"tool_name": block.name or "", "kind": kind}
        if call:
            attrs["call_id"] = call
        if request:
            attrs["request_id"] = request
        arguments = decode_lenient(block.input) if self._wants_texts else targets_in(block.input)
        tools.add_target(attrs, arguments)
        if self._wants_texts:
            tools.add_input(attrs, arguments, self._fingerprint)
        if kind == "shell" and cwd and cwd != self._buffer.sessions.start_directory():
            attrs["cwd"] = cwd
        elif kind == "agent":
            self._agents.add_launch(attrs, arguments)
            self._wants_edits = True
        event = self._buffer.emit("tool.pre", attrs)
        if self._buffer.agent is not None:
            self._agent_calls[call, request] = [event]
        if call and self._wants_outcomes and not self._attach_earlier_result(call, attrs):
            self._open_calls[call] = event
            self.results.add_call(block, arguments)

    def add_result(self, record: Record, block: Block) -> None:
        call = block.tool_use_id
        details = record.tool_use_result if isinstance(record.tool_use_result, ToolResult) else None
        if call and call in self._agents.pending_launches:
            agent = self._agents.finish_launch(call, details.agent_id if details else None)
            if agent and not (details and details.is_async):
                self._buffer.emit("agent.end", {"call_id": call}).attrs["agent_id"] = agent
        if not self._wants_outcomes:
            return
        started = self._open_calls.pop(call or "", None)
        is_known = call in self._first_tool_by_call
        if call and not started and (is_known or not self._buffer.is_new(("result", call))):
            return  # The call already has its result.
        attrs = dict(started.attrs) if started else drop_none(call_id=call)
        if started:
            self._buffer.agent, record_agent = attrs.get("agent_id"), self._buffer.agent
            ended = self._buffer.emit("tool.post", attrs)
            ended.session = started.session
            self._agent_calls.get((call, attrs.get("request_id")), []).append(ended)
            self._buffer.agent = record_agent
        else:
            ended = self._results_without_call[call] = self._buffer.emit("tool.post", attrs)
        self.results.complete(ended, record, block)

    def _is_new_call(self, call: str, tool: str, request: str | None) -> bool:
        """Like `EventBuffer.is_new`, but in half the memory for the usual case of a unique id."""
        is_first = call not in self._first_tool_by_call
        first_tool = self._first_tool_by_call.setdefault(call, sys.intern(tool))
        if not call.startswith(_UNIQUE_ID_PREFIX):
            return self._buffer.is_new((tool, call, request))
        return is_first if tool == first_tool else self._buffer.is_new((tool, call))

    def _attach_earlier_result(self, call: str, attrs: dict[str, Any]) -> bool:
        """Move a result that was logged just before its call to after it. True if found."""
        result = self._results_without_call.pop(call, None)
        recent = self._buffer.events[-MIN_BUFFERED_EVENTS:] if result else []
        if result is None or result not in recent:
            return False
        del self._buffer.events[recent.index(result) - len(recent)]
        result.attrs = attrs | result.attrs
        self._buffer.events.append(result)
        return True
