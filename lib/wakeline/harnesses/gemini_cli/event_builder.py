"""Turn the messages of one chat, each in its last version, into events."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from wakeline.base import times
from wakeline.harnesses.calls import text_in
from wakeline.harnesses.gemini_cli import NAME, tools
from wakeline.harnesses.gemini_cli.background import Processes
from wakeline.harnesses.gemini_cli.records import DOCUMENT, Record, Tokens, ToolCallRecord
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.truncate import truncate_long_strings
from wakeline.io.decoding import decode_lenient
from wakeline.trace.events import Event, drop_none

if TYPE_CHECKING:
    from wakeline.trace.events import Attrs

_SUMMARY_PREFIXES = ("<state_snapshot>", "<scratchpad>", "```xml")
_INJECTED_PREFIXES = (
    *("<session_context>", "<hook_context>", "[Function Response", *tools.MACHINE_PROMPTS),
    *("I ran the following shell command:", "This is the Gemini CLI. We are setting up"),
    *("Here is the user's editor context", "Here is a summary of changes in the user's editor"),
)
# The CLI sends this when it judges that the model stopped too early.
_CONTINUATION = "Please continue."
_SLASH_COMMAND = re.compile(r"/[a-z][a-z:-]*+(\s|$)")
_BATCH_SECONDS = 0.1
_FINAL_STATUSES = ("success", "error", "cancelled")


class EventBuilder:
    def __init__(
        self,
        session: str,
        agent: str | None,
        cwd: str | None,
        detail: Detail,
        launches: dict[str, Attrs],
    ) -> None:
        self._session, self._agent, self._cwd = session, agent, cwd
        self._processes = Processes()
        self._detail, self._launches = detail, launches
        self._request_without_calls: str | None = None
        """The request id of the previous message, if that message made no call."""
        self._previous_type: str | None = None

    def event(self, ts: str | None, name: str, attrs: Attrs) -> Event:
        if self._agent is not None:
            attrs["agent_id"] = self._agent
        return Event(ts, self._session, NAME, "log", name, attrs)

    def events(self, message: Record) -> list[Event]:
        """Add a message, and return the events that can no longer change."""
        events = self._events_of(message)
        self._previous_type = message.type
        return self._processes.release(events)

    def finish(self) -> list[Event]:
        self._processes.close_all()
        return self._processes.release(())

    def _events_of(self, message: Record) -> list[Event]:
        ts = times.normalise(message.timestamp)
        previous, self._request_without_calls = self._request_without_calls, None
        if message.type == "gemini":
            return self._response(message, ts, previous)
        if message.type == "error":
            return [self.event(ts, "error", {"message": "".join(texts_of(message))})]
        if message.tool_calls:
            unknown = {
                "hook_event": message.type,
                "payload": {"tool_calls": len(message.tool_calls)},
            }
            return [self.event(ts, "harness.other", unknown)]
        if message.type != "user":
            return []
        if is_summary(message):
            return [self.event(ts, "context.compacted", {})]
        # After an error or a notice, such as a cancelled request, it is the user who says so.
        if self._previous_type in ("gemini", "user") and _is_continuation(message):
            return []
        if self._agent is None and (text := _typed_text(message)) is not None:
            return [self.event(ts, "prompt.submitted", drop_none(text=text, record_id=message.id))]
        return []

    def _response(self, message: Record, ts: str | None, previous: str | None) -> list[Event]:
        events = []
        # An id need only be unique within its chat.
        own_id = message.id and (f"{self._agent}/{message.id}" if self._agent else message.id)
        request, batches = own_id, _call_batches(message)
        if message.tokens is None:
            content = decode_lenient(message.content)
            if isinstance(content, list) and not (message.model or batches):
                return []  # The harness wrote this message, not the model.
            # Some versions log the calls of a response in a separate message.
            request = request if content else previous or request
        if request == own_id:
            attrs = drop_none(
                request_id=request, model=message.model, partial=len(batches) > 1 or None
            )
            events.append(self.event(ts, "model.request", attrs | _counts(message.tokens)))
        if self._detail >= Detail.EFFECTS and (text := "".join(texts_of(message))).strip():
            events.append(
                self.event(ts, "assistant.message", drop_none(text=text, request_id=request))
            )
        self._request_without_calls = None if batches else request
        for calls in batches:
            events += self._calls(calls, ts, request)
            ts, request = times.normalise(calls[-1].timestamp), None
        return events

    def _calls(
        self, calls: list[ToolCallRecord], ts: str | None, request: str | None
    ) -> list[Event]:
        starts: list[Event] = []
        ends: list[Event] = []
        for call in calls:
            if self._detail > Detail.USAGE or tools.KINDS.get(call.name or "") in ("edit", "agent"):
                arguments = decode_lenient(call.args)
                attrs = self._call_attrs(call, arguments, request)
                starts.append(self.event(ts, "tool.pre", attrs))
                if self._detail > Detail.USAGE and call.status in _FINAL_STATUSES:
                    ended = times.normalise(call.timestamp) or ts
                    text = self._result_text(call)
                    result = self.event(ended, "tool.post", self._result_attrs(call, attrs, text))
                    ends += (*self._processes.add_result(result, arguments, text), result)
        return starts + sorted(ends, key=lambda event: event.ts or "")

    def _call_attrs(self, call: ToolCallRecord, arguments: object, request: str | None) -> Attrs:
        attrs = drop_none(call_id=call.id, request_id=request)
        attrs |= tools.call(call.name or "", arguments, self._cwd)
        if self._detail < Detail.EFFECTS:
            attrs.pop("input", None)
        if call.agent_id:
            self._launches[call.agent_id] = drop_none(
                call_id=call.id, agent_type=attrs.get("agent_type")
            )
        return attrs

    def _result_text(self, call: ToolCallRecord) -> str:
        if self._detail < Detail.EFFECTS:
            call.result = truncate_long_strings(call.result)
        return _response_text(call)

    def _result_attrs(self, call: ToolCallRecord, started: Attrs, text: str) -> Attrs:
        attrs = dict(started)
        tools.add_result(attrs, text, failed=call.status != "success")
        if call.status == "cancelled" and attrs["outcome"] == "error":
            attrs["outcome"] = "interrupted"
        if self._detail >= Detail.EFFECTS:
            attrs["output"] = text
        return attrs


def _call_batches(message: Record) -> list[list[ToolCallRecord]]:
    """Group a message's calls by the response that made them.

    In a single-document chat, a response without text gets no message: its calls are added to the
    previous message, and its tokens are lost. The calls of one response share a timestamp.
    """
    if message.listed_in != DOCUMENT:
        return [message.tool_calls] if message.tool_calls else []
    batches: list[list[ToolCallRecord]] = []
    before = None
    for call in message.tool_calls or ():
        ts = times.normalise(call.timestamp)
        if not batches or (before and ts and times.seconds_between(before, ts) > _BATCH_SECONDS):
            batches.append([])
        batches[-1].append(call)
        before = ts
    return batches


def _parts(content: object) -> list[object]:
    return content if isinstance(content, list) else [content]


def _texts(parts: list[object]) -> list[str]:
    visible = (part for part in parts if not (isinstance(part, dict) and part.get("thought")))
    return list(filter(None, map(tools.text_of, visible)))


def texts_of(message: Record) -> list[str]:
    return _texts(_parts(decode_lenient(message.content)))


def is_summary(message: Record) -> bool:
    """Whether the message is the summary that a compaction replaced the history with."""
    return (
        message.type == "user"
        and not _is_result(message)
        and b"state_snapshot" in bytes(message.content)
        and "".join(texts_of(message)).lstrip().startswith(_SUMMARY_PREFIXES)
    )


def _is_result(message: Record) -> bool:
    """Whether the message is a tool result. Most user messages are, so this avoids decoding."""
    return b'"functionResponse"' in bytes(memoryview(message.content)[:64])


def _is_continuation(message: Record) -> bool:
    return not _is_result(message) and texts_of(message) == [_CONTINUATION]


def _typed_text(message: Record) -> str | None:
    """What the user typed: "" for only an attachment, None for what the harness wrote."""
    if _is_result(message):
        return None
    parts = _parts(decode_lenient(message.content))
    fields = {key for part in parts if isinstance(part, dict) for key in part}
    texts = [text for text in _texts(parts) if not text.lstrip().startswith(_INJECTED_PREFIXES)]
    if "functionResponse" in fields or (texts and _SLASH_COMMAND.match(texts[0])):
        return None
    if not texts:
        return None if fields.isdisjoint(("inlineData", "fileData")) else ""
    # The content also has the files that the prompt refers to.
    return "".join(_texts(_parts(decode_lenient(message.display_content))) or texts)


def _counts(tokens: Tokens | None) -> Attrs:
    if tokens is None:
        return {}
    attrs = drop_none(cache_read=tokens.cached)
    if tokens.input is not None:
        attrs["input"] = max(tokens.input - (tokens.cached or 0), 0) + (tokens.tool or 0)
    if tokens.output is not None:
        attrs["output"] = tokens.output + (tokens.thoughts or 0)
    return attrs


def _response_text(call: ToolCallRecord) -> str:
    """A rewritten result may hold the responses to all calls of its message."""
    parts = _parts(decode_lenient(call.result))
    answers = [part.get("functionResponse") for part in parts if isinstance(part, dict)]
    responses = [answer for answer in answers if isinstance(answer, dict)]
    matching = [each for each in responses if each.get("id") == call.id] or responses
    text = text_in(matching[0].get("response"), "error", "output") if matching else None
    return text or "".join(_texts(parts))
