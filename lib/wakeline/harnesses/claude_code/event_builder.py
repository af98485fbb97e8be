"""Turn the records of one session's transcripts into events."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from wakeline.base import times
from wakeline.harnesses.calls import text_in
from wakeline.harnesses.claude_code import NAME, folders, info, tools
from wakeline.harnesses.claude_code.agents import AgentTracker
from wakeline.harnesses.claude_code.call_tracker import CallTracker
from wakeline.harnesses.claude_code.event_buffer import MIN_BUFFERED_EVENTS, EventBuffer
from wakeline.harnesses.claude_code.records import (
    ApiMessage,
    Attachment,
    Progress,
    Record,
    is_from_user,
    string_field,
    text_of,
    texts_of,
)
from wakeline.harnesses.claude_code.requests import RequestCounter
from wakeline.harnesses.claude_code.responses import API_ID_PREFIX, ResponseNamer
from wakeline.harnesses.claude_code.sessions import FileContext
from wakeline.harnesses.logs import Detail
from wakeline.io.decoding import decode_lenient
from wakeline.trace.events import Event, drop_none

_SIDE_REQUEST_AGENT = "model-calls"
# The origin of counts that come from progress records. It keeps its identity in a pickle.
_PROGRESS = ...
# The API runs these calls itself, so they cannot touch the checkout.
_SERVER_CALLS = ("server_tool_use", "mcp_tool_use")


class EventBuilder:
    """Builds events from records, and buffers them while later records may still change them."""

    def __init__(self, detail: Detail, agents: AgentTracker) -> None:
        self._wants_outcomes = detail >= Detail.OUTCOMES
        self._wants_texts = detail >= Detail.EFFECTS
        self._agents = agents
        self._buffer = EventBuffer()
        self._emit, self._is_new = self._buffer.emit, self._buffer.is_new
        self._sessions = self._buffer.sessions
        self._calls = CallTracker(self._buffer, detail, agents)
        self._results = self._calls.results
        self._info = info.InfoTracker()
        self._requests = RequestCounter()
        # A method of this builder would make a cycle, and keep its events after the log's end.
        self._responses = ResponseNamer(partial(_rename_request, self._requests, self._buffer))
        self._latest_request: dict[str | None, Event] = {}
        self._last_response: tuple[str | None, Event] | None = None

    def add_records(self, records: Iterable[tuple[Record, FileContext]]) -> None:
        buffer, add_timestamp = self._buffer, self._sessions.timestamps.append
        for record, context in records:
            if record.session_id != context.entered_session and not self._sessions.enter(
                record, context, buffer.events
            ):
                if record.type in info.RECORD_TYPES:
                    self._info.add_record(record, context.session)
                continue
            buffer.timestamp = record.first_line_time or record.timestamp
            add_timestamp(record.timestamp)
            buffer.agent = (
                self._agent_of(record, context) if context.agent or record.is_sidechain else None
            )

            if (message := record.message) is not None:
                if record.git_branch != context.branch and buffer.agent is None:
                    self._branch(record, context)
                if record.type == "assistant":
                    self._assistant(record, message, context)
                elif record.type == "user":
                    self._user(record, message)
            else:
                self._other(record, context)

    def end_task(self, task: str, status: str | None, summary: str) -> None:
        self._results.background.notify(task, status, summary)

    def add_own_summary(self, transcript: str) -> None:
        session = folders.session_from_path(transcript)
        is_named_after_session = session in self._sessions
        self._info.add_own_summary(
            session if is_named_after_session else self._sessions.current, transcript
        )

    def flush(self) -> list[Event]:
        """Return the events from before the previous flush, except those still incomplete."""
        self._sessions.update_end()
        if len(self._buffer.events) < MIN_BUFFERED_EVENTS:
            return []
        streaming = {last for last in self._latest_request.values() if "partial" in last.attrs}
        ready = self._buffer.take_previous_batch(streaming | self._results.background.running)
        self._calls.release(ready)
        for event in ready:
            if event.name == "model.request" and (request := event.attrs.get("request_id")):
                self._requests.close(request)
        return ready

    def finish(self) -> list[Event]:
        ends = self._sessions.end_events()
        end_times = {end.session: end.ts for end in ends}
        # Titles have no time, and change often. They are written last, or with a new branch.
        infos = [
            Event(end_times.get(session), session, NAME, "log", "session.info", attrs)
            for session, attrs in self._info.changes.items()
            if session in self._sessions
        ]
        return self._buffer.previous_batch + self._buffer.events + infos + ends

    def _other(self, record: Record, context: FileContext) -> None:
        """A record without a message."""
        if record.data is not None:
            if type(inner := record.data.message) is Record:
                self._progress(record, record.data, inner)
            elif self._wants_outcomes and (seconds := record.data.elapsed_time_seconds) is not None:
                self._results.add_progress(record.parent_tool_use_id, record.timestamp, seconds)
        elif record.attachment is not None:
            self._attachment(record, record.attachment)
        elif record.type == "system":
            self._system(record)
        elif record.type in info.RECORD_TYPES:
            self._info.add_record(record, context.session)
        elif record.type == "queue-operation" and self._wants_outcomes:
            self._notifications(text_of(record.content))
        elif record.type == "call-started" and self._wants_outcomes:
            self._results.add_progress(record.tool_use_id, record.timestamp, 0)

    def _branch(self, record: Record, context: FileContext) -> None:
        # The prefilter skips most other records, and every level of detail must agree.
        if record.type == "assistant" or context.branch is None:
            context.branch = record.git_branch
            self._info.add_branch(context.session, record.git_branch)
            if changes := self._info.changes.pop(context.session, None):
                self._emit("session.info", changes)

    def _agent_of(self, record: Record, context: FileContext) -> str | None:
        agent = record.agent_id or context.agent or self._agents.inline_agent(record)
        if agent == _SIDE_REQUEST_AGENT:
            return agent
        if agent not in self._agents.started and record.message is not None:
            self._agents.alias_metadata(context.agent, agent)
            self._start_agent(agent, record, None)
        return agent

    def _start_agent(self, agent: str, first: Record, call: str | None) -> None:
        self._buffer.agent = agent
        prompt = "".join(texts_of(first.message)) if first.message and first.type == "user" else ""
        self._emit("agent.start", self._agents.start(agent, prompt, call))

    def _assistant(self, record: Record, message: ApiMessage, origin: object) -> None:
        if record.is_api_error_message or message.model == "<synthetic>":
            self._synthetic_message(record, message)
            return
        request = message.id or record.request_id
        if message.id and not message.id.startswith(API_ID_PREFIX):
            request = self._responses.name(record, message, message.id, self._buffer.agent)
        if self._results.unclear_plan and self._buffer.agent is None:
            self._results.settle_plan(None)
        if (counts := message.usage) is not None:
            is_partial = message.stop_reason is None or record.is_aborted_mid_stream is True
            in_main_agent = self._buffer.agent is None
            event = self._requests.count(
                self._emit, request, message.model, counts, origin, in_main_agent, is_partial
            )
            if event is not None:
                self._latest_request[self._buffer.agent] = event
                self._last_response = record.request_id, event
                if (
                    record.request_session_id
                    or record.forked_from
                    or event.session != self._sessions.current
                ):
                    self._sessions.mark_copy(event, record)
                passes = counts.iterations
                if passes and (len(passes) > 1 or passes[0].type != "message"):
                    self._requests.count_iterations(
                        self._emit, event, counts, origin, in_main_agent
                    )
        has_text = type(message.content) is str
        for block in message.content if type(message.content) is list else ():
            if block.type == "tool_use":
                if self._wants_outcomes or block.name in tools.COUNTED_TOOLS:
                    self._calls.add_call(block, request, record.cwd)
            elif block.type == "text":
                has_text = True
            elif self._wants_outcomes and _is_unknown_call(block.type or ""):
                self._emit("harness.other", {"hook_event": block.type})
        if has_text and self._wants_texts:
            self._assistant_texts(message, request)

    def _synthetic_message(self, record: Record, message: ApiMessage) -> None:
        key = "error", record.uuid, self._buffer.timestamp
        if record.is_api_error_message and self._is_new(key):
            self._emit("error", {"message": "\n".join(texts_of(message))})

    def _assistant_texts(self, message: ApiMessage, request: str | None) -> None:
        for text in texts_of(message):
            if text.strip() and (not request or self._is_new((request, text))):
                self._emit("assistant.message", drop_none(text=text, request_id=request))

    def _user(self, record: Record, message: ApiMessage) -> None:
        blocks = message.content if type(message.content) is list else ()
        results = 0
        for block in blocks:
            if block.type == "tool_result":
                self._calls.add_result(record, block)
                results += 1
        if results:
            self._responses.add_result(self._buffer.agent)
            if results == len(blocks):
                return
        if self._wants_outcomes:
            for text in texts_of(message):
                self._notifications(text)
        if self._buffer.agent is not None or record.is_meta or record.is_compact_summary:
            return
        if record.prompt_source in tools.MACHINE_SOURCES or not is_from_user(record.origin):
            return
        texts = texts_of(message)
        text = "\n".join(filter(None, map(tools.typed_text, texts)))
        if len(texts) > 1 and tools.is_note("\n".join(texts)) and text == texts[0].strip():
            return
        if text or (not results and any(block.type in ("image", "document") for block in blocks)):
            self._prompt(record, text)

    def _notifications(self, text: str) -> None:
        if not tools.typed_text(text):  # The user may have pasted one.
            self._results.background.read_notifications(text)

    def _prompt(self, record: Record, text: str) -> None:
        key = record.uuid or self._buffer.timestamp
        if not key or self._is_new((key, text)):
            if record.type == "user":  # A queued prompt can come between the lines of a response.
                self._responses.add_prompt()
            self._results.settle_plan(text)
            self._emit("prompt.submitted", drop_none(text=text, record_id=record.uuid))

    def _attachment(self, record: Record, attachment: Attachment) -> None:
        if attachment.type == "model_call":
            self._buffer.agent = None
            self._requests.count_side_request(self._emit, attachment)
        elif attachment.type == "queued_command":
            text = text_of(attachment.prompt)
            self._notifications(text)
            if (
                self._buffer.agent is None
                and attachment.command_mode in ("prompt", None)
                and is_from_user(attachment.origin)
                and not attachment.is_meta
                and (typed := tools.typed_text(text))
            ):
                self._prompt(record, typed)

    def _progress(self, record: Record, progress: Progress, inner: Record) -> None:
        """Some versions keep a sub-agent's messages only inside its parent's progress records."""
        if inner.message is None:
            return
        self._buffer.timestamp = times.normalise(inner.timestamp) or self._buffer.timestamp
        agent = self._buffer.agent = progress.agent_id or record.parent_tool_use_id or "progress"
        if agent not in self._agents.started:
            self._start_agent(agent, inner, record.parent_tool_use_id)
        if inner.type == "assistant":
            self._assistant(inner, inner.message, _PROGRESS)
        elif inner.type == "user":
            self._user(inner, inner.message)

    def _system(self, record: Record) -> None:
        if record.subtype == "compact_boundary" and self._is_new(
            (record.uuid, self._buffer.timestamp)
        ):
            trigger = string_field(decode_lenient(record.compact_metadata), "trigger")
            self._emit("context.compacted", drop_none(trigger=trigger))
        elif record.subtype == "api_error" and self._is_new((record.uuid, self._buffer.timestamp)):
            error = decode_lenient(record.error)
            # A broken stream is logged with its initial output count and a false stop reason.
            broken = text_in(error, "requestId")
            if broken and self._last_response and self._last_response[0] == broken:
                self._last_response[1].attrs["partial"] = True
            self._emit("error", {"message": text_in(error, "formatted", "message") or "API error"})


def _rename_request(requests: RequestCounter, buffer: EventBuffer, request: str, name: str) -> None:
    requests.rename(request, name)
    for event in buffer.previous_batch + buffer.events:
        if event.attrs.get("request_id") == request:
            event.attrs["request_id"] = name


def _is_unknown_call(block_type: str) -> bool:
    return block_type.endswith(("_tool_use", "_call")) and block_type not in _SERVER_CALLS
