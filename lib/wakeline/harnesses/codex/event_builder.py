"""Turn the records of one thread into events."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from wakeline.base import times
from wakeline.harnesses.calls import text_in
from wakeline.harnesses.codex import prompts, results, reviews, usage
from wakeline.harnesses.codex.call_tracker import CallTracker
from wakeline.harnesses.codex.event_buffer import EventBuffer, Response
from wakeline.harnesses.codex.records import Payload, Usage, payload_of, texts_of
from wakeline.harnesses.codex.threads import REVIEW, Thread
from wakeline.harnesses.logs import Detail
from wakeline.io.decoding import decode_lenient
from wakeline.trace.events import Event, drop_none

_REPORT_TYPES = ("CommandExecution", "FileChange", "McpToolCall")
_TIERS = ("fast", "priority", "flex", "batch")
_CONTEXT_PREFIXES = ("<", "# AGENTS.md instructions", "Warning: ")


class Family(NamedTuple):
    """What the rollouts of a session have between them."""

    cwd: str | None
    has_main_thread: bool
    has_reviewer: bool


class _PairFilter:
    """Codex logs a prompt or reply in two forms, in either order. Detects the first of a pair."""

    def __init__(self) -> None:
        self.balance = 0

    def is_first(self, form: bool) -> bool:
        step = 1 if form else -1
        self.balance += step
        return self.balance * step > 0


class EventBuilder:
    def __init__(
        self,
        thread: Thread,
        family: Family,
        buffer: EventBuffer,
        calls: CallTracker,
        detail: Detail,
    ) -> None:
        self._thread, self._family, self._is_agent = thread, family, thread.parent is not None
        # The user starts a review. Its request and result are also in the main thread's rollout.
        self.speaks_for_session = (
            thread.role == REVIEW and not family.has_main_thread
            if self._is_agent
            else thread.role in (None, REVIEW)
        )
        self._buffer, self._calls = buffer, calls
        self._wants_texts = detail >= Detail.EFFECTS
        self._counters = usage.CounterTracker()
        self._spent = 0
        self._model: str | None = None
        self._tier: str | None = None
        self._info: dict[str, str] = {}
        self._is_in_review = False
        self._unsaid_review = ""
        self._inherits_total = False
        self._prompts, self._replies = _PairFilter(), _PairFilter()
        self.has_prompt_events = False
        self._provisional_prompt: Event | None = None
        self.last_reply: Payload | bytes | None = None
        """The latest message, or its undecoded line, unless a call has followed it."""

    def handlers(self) -> dict[str, Callable[[Payload], None]]:
        """The handler for each kind of record."""
        return {
            "session_meta": self._session_meta,
            "turn_context": self._turn_context,
            "token_usage_record": self._usage_record,
            "compacted": self._compacted,
            "message": self._message,
            "reasoning": self._reasoning,
            "function_call": self._call,
            "custom_tool_call": self._call,
            "local_shell_call": self._call,
            "tool_search_call": self._call,
            "web_search_call": self._call,
            "image_generation_call": self._call,
            "function_call_output": self._calls.add_output,
            "custom_tool_call_output": self._calls.add_output,
            "tool_search_output": self._calls.add_output,
            "event.token_count": self._token_count,
            "event.item_completed": self._item,
            "event.user_message": self._user_message,
            "event.agent_message": self._agent_message,
            "event.exec_command_end": self._report,
            "event.patch_apply_end": self._report,
            "event.mcp_tool_call_end": self._report,
            "event.thread_settings_applied": self._settings,
            "event.thread_name_updated": self._thread_name,
            "event.entered_review_mode": self._review_start,
            "event.exited_review_mode": self._review_end,
            "event.error": self._error,
            "event.task_complete": self._turn_end,
            "event.turn_complete": self._turn_end,
            "event.turn_aborted": self._turn_end,
        }

    def inherit(self, kind: str, payload: Payload) -> None:
        """Read the settings and counters from a record that was copied from the parent."""
        if payload.info:
            self._counters.advance(payload.info)
        elif kind == "turn_context":
            self._model = payload.model or self._model
        elif payload.thread_settings:
            self._settings(payload)
        elif kind == "session_meta":
            self._inherits_total |= bool(payload.history_base)
            self._session_meta(payload)

    def skip_item(self, stamp: bytes, last_reply: Payload | bytes | None) -> None:
        """Note a part of a response whose line is not decoded."""
        self.last_reply = last_reply
        response = self._buffer.response or self.skip_reply_event(stamp)
        response.has_items = self._buffer.has_responded = True

    def skip_reply_event(self, stamp: bytes) -> Response:
        buffer = self._buffer
        if buffer.response is not None:
            return buffer.response
        buffer.ts = times.normalise(stamp.decode(errors="replace")) or buffer.ts
        return buffer.current_response()

    def add_info(self, key: str, value: str | None) -> None:
        if value and value != self._info.get(key) and self.speaks_for_session:
            self._info[key] = value
            self._buffer.emit_for_session("session.info", {key: value})

    def _session_meta(self, payload: Payload) -> None:
        if payload.git and payload.id == self._thread.id:
            self.add_info("branch", payload.git.branch)

    def _thread_name(self, payload: Payload) -> None:
        self.add_info("title", payload.thread_name)

    def _settings(self, payload: Payload) -> None:
        if payload.thread_settings:
            self._tier = payload.thread_settings.service_tier

    def _turn_context(self, payload: Payload) -> None:
        self._model = payload.model or self._model
        self._tier = payload.service_tier or self._tier
        self._calls.writer.cwd = payload.cwd or self._calls.writer.cwd
        self._buffer.end_response()

    def _token_count(self, payload: Payload) -> None:
        if payload.info is None:
            return
        # A turn may start by repeating the last counters, which in a fork are the parent's.
        repeats_parent = self._inherits_total and not self._buffer.has_responded
        spent = self._counters.advance(payload.info)
        if spent and not repeats_parent:
            self._request(None, payload.model, spent)

    def _usage_record(self, payload: Payload) -> None:
        if payload.usage is not None:
            self._counters.add_record(payload.usage)
            self._request(payload.response_id, payload.model, payload.usage)

    def _request(self, request: str | None, model: str | None, spent: Usage) -> None:
        self._spent += usage.token_sum(spent)
        if not request:
            # Derive the id from this record, so that it is stable if other records are lost.
            size = usage.token_sum(self._counters.total) if self._counters.total else self._spent
            request = f"{self._thread.id[-12:]}-{(self._buffer.ts or '')[11:23]}-{size}"
        attrs = usage.attrs_of(spent)
        if model := model or self._model:
            attrs["model"] = model
        if self._tier in _TIERS:
            attrs["tier"] = self._tier
        self._buffer.add_request(request, attrs)
        self._prompts.balance = 0

    def _item(self, payload: Payload) -> None:
        if (item := payload.item) is None:
            return
        if item.type in _REPORT_TYPES:
            self._report(item, payload.started_at_ms)
        elif item.type == "AgentMessage":
            self._agent_message(item)
        elif item.type == "UserMessage":
            self._user_message(item)
        elif item.type == "SubAgentActivity" and item.kind == "started":
            self._calls.add_agent_start(item)
        elif item.type == "EnteredReviewMode":
            self._review_start(item)
        elif item.type == "ExitedReviewMode":
            self._review_end(item)

    def _report(self, report: Payload, started_ms: int | None = None) -> None:
        # A reviewer's reports are forwarded to the main thread, and would count twice.
        if not (self._is_in_review and self._family.has_reviewer):
            self._calls.add_report(report, started_ms)

    def _review_start(self, payload: Payload) -> None:
        self._is_in_review = True
        if self.speaks_for_session:
            hint = payload.user_facing_hint
            self._provisional_prompt = self._prompt(f"Review {hint}" if hint else "Review")

    def _review_end(self, payload: Payload) -> None:
        self._is_in_review = False
        self._replies = _PairFilter()
        if self._wants_texts:
            self._unsaid_review = reviews.text_of(decode_lenient(payload.review_output))

    def _message(self, payload: Payload) -> None:
        if payload.role == "assistant":
            self.last_reply = payload
            response = self._buffer.response_of_item()
            if self._wants_texts:
                self._reply(payload, response)
        elif payload.role == "user" and self.speaks_for_session and not self.has_prompt_events:
            # Until the first prompt event, treat user messages other than context as prompts.
            texts = [
                text
                for text in texts_of(payload.content)
                if not text.lstrip().startswith(_CONTEXT_PREFIXES)
            ]
            if texts:
                self._provisional_prompt = self._prompt("\n".join(texts))

    def _user_message(self, payload: Payload) -> None:
        if not self.speaks_for_session or payload.kind not in (None, "plain"):
            return
        text = "\n".join(texts_of(payload.message or payload.content))
        if not prompts.is_from_user(text):
            return
        self.has_prompt_events = True
        if self._provisional_prompt in self._buffer.pending:
            self._buffer.pending.remove(self._provisional_prompt)
        if self._prompts.is_first(payload.type == "user_message"):
            self._prompt(text)

    def _prompt(self, text: str) -> Event:
        self._buffer.end_response()
        self._replies = _PairFilter()
        typed = prompts.without_editor_context(text)
        return self._buffer.emit_for_session("prompt.submitted", {"text": typed})

    def _agent_message(self, payload: Payload) -> None:
        response = self._buffer.current_response()
        if self._wants_texts:
            self._reply(payload, response)

    def _reply(self, payload: Payload, response: Response) -> None:
        if self._replies.is_first(payload.type == "message"):
            text = "".join(texts_of(payload.content or payload.message))
            if self._thread.role == REVIEW:
                text = reviews.text_of(results.json_object(text)) or text
            if text.strip():
                self._unsaid_review = text if self._is_agent and self.speaks_for_session else ""
                self._buffer.emit("assistant.message", response.add_request_id({"text": text}))

    def _reasoning(self, payload: Payload) -> None:
        self._buffer.response_of_item()

    def _call(self, payload: Payload) -> None:
        self.last_reply = None
        self._calls.add_call(payload)

    def _compacted(self, payload: Payload) -> None:
        """Mark the previous request as a compaction, if its id or its text matches the summary."""
        pending = self._buffer.pending
        if pending and pending[0].name == "model.request":
            request = pending[0].attrs
            last = self.last_reply
            message = payload_of(last) if isinstance(last, bytes) else last
            reply = "".join(texts_of(message.content)).strip() if message else ""
            if payload.compaction_response_id == request["request_id"] or (
                reply and "".join(texts_of(payload.message)).rstrip().endswith(reply)
            ):
                request["purpose"] = "compaction"
                pending[:] = (event for event in pending if event.name != "assistant.message")
        self._buffer.end_response()
        self._buffer.emit("context.compacted", {})
        self._replies = _PairFilter()

    def _error(self, payload: Payload) -> None:
        message = text_in(decode_lenient(payload.error), "message") or "".join(
            texts_of(payload.message)
        )
        if message:
            self._buffer.emit("error", {"message": message})

    def _turn_end(self, payload: Payload) -> None:
        aborted = payload.type == "turn_aborted"
        self._calls.end_open_calls("interrupted" if aborted else None)
        if payload.error or payload.message:
            self._error(payload)
        reason = (payload.reason or "interrupted") if aborted else None
        if self._is_agent:
            self._buffer.emit("agent.end", drop_none(reason=reason))
        if self._unsaid_review:
            self._buffer.emit_for_session("assistant.message", {"text": self._unsaid_review})
        if not self._is_agent or self.speaks_for_session:
            self._buffer.emit_for_session("turn.end", drop_none(reason=reason))
        self._is_in_review, self._unsaid_review = False, ""
        self._buffer.end_response()
        self._prompts, self._replies, self.last_reply = _PairFilter(), _PairFilter(), None
