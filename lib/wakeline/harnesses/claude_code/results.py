"""Build the `tool.post` of a call from its result, and from what later records add to it."""

from __future__ import annotations

from collections.abc import Callable

from wakeline.base import times
from wakeline.harnesses.claude_code import background, tools
from wakeline.harnesses.claude_code.records import (
    Block,
    Record,
    ToolResult,
    stated_outcome,
    text_of,
)
from wakeline.harnesses.logs import Detail
from wakeline.io.decoding import MAX_COUNT, decode_lenient
from wakeline.trace.events import Event

_ACCEPTED_PLAN = "Implement the following plan:"
_ONLY_LOOKING = ("read", "search", "web")


class ResultReader:
    def __init__(self, move_here: Callable[[Event], None], detail: Detail) -> None:
        self._wants_texts = detail >= Detail.EFFECTS
        self._kinds_without_output = () if detail is Detail.EVERYTHING else _ONLY_LOOKING
        self.background = background.BackgroundCommands(move_here, self._wants_texts)
        self.unclear_plan: Event | None = None
        """The result of a plan that the user either refused, or accepted with a cleared context."""
        # These three are by the id of a call that has no result yet.
        self._asked_about: dict[str | None, str] = {}
        self._sent_to_background: set[str | None] = set()
        self._progress: dict[str | None, tuple[str | float | None, float]] = {}

    def add_call(self, call: Block, arguments: object) -> None:
        if tools.starts_in_background(call.name, arguments):
            self._sent_to_background.add(call.id)
        elif call.name in background.REPORTING_TOOLS:
            arguments = decode_lenient(call.input)
        task = background.task_asked_about(call.name, arguments)
        if task and task in self.background:
            self._asked_about[call.id] = task

    def add_progress(self, call: str | None, timestamp: str | float | None, seconds: float) -> None:
        """Note that a call had been running for so many seconds at this time."""
        self._progress[call] = timestamp, seconds

    def complete(self, event: Event, record: Record, block: Block) -> None:
        """Add the outcome and all else that the result states to the call's attributes."""
        attrs = event.attrs
        details = record.tool_use_result if isinstance(record.tool_use_result, ToolResult) else None
        reported_task = self._asked_about.pop(block.tool_use_id, None)
        is_shell = attrs.get("kind", "shell") == "shell"
        is_mcp = attrs.get("tool_name", "").startswith(tools.MCP_PREFIX)
        may_name_task = is_mcp or (is_shell and not details)
        wants_output = self._wants_texts and (
            block.is_error or attrs.get("kind") not in self._kinds_without_output
        )
        needs_text = block.is_error or wants_output or reported_task or may_name_task
        text = text_of(block.content) if needs_text else ""
        if block.is_error:
            tools.add_failure(attrs, text, stated_outcome(record))
        else:
            attrs["outcome"] = "interrupted" if details and details.interrupted else "ok"
        if wants_output:
            attrs["output"] = text
        seconds = self._own_seconds(event, block.tool_use_id, details)

        if attrs["outcome"] != "ok":
            if tools.may_be_accepted_plan(attrs, text):
                self.settle_plan(None)
                self.unclear_plan = event
                del attrs["outcome"]
        elif reported_task:
            self.background.read_report(reported_task, attrs["tool_name"], text)
        elif task := (is_mcp and tools.mcp_task_in(text)) or (
            is_shell and self._task(block, details, text)
        ):
            self.background.start(task, event)
            return
        if seconds is not None and 0 <= seconds < MAX_COUNT / 1000:
            attrs["duration_ms"] = round(seconds * 1000)

    def settle_plan(self, prompt: str | None) -> None:
        """Call this when the conversation goes on, with the prompt if it goes on with one."""
        if plan := self.unclear_plan:
            self.unclear_plan = None
            if prompt and prompt.startswith(_ACCEPTED_PLAN):
                plan.attrs["outcome"] = "ok"
                plan.attrs.pop("output", None)  # It says that the user refused.
            else:
                plan.attrs["outcome"] = "refused"

    def _task(self, result: Block, details: ToolResult | None, text: str) -> str | None:
        """The id under which a shell call goes on in the background, if it does."""
        task = details.background_task_id if details else background.task_started_in(text)
        if result.tool_use_id not in self._sent_to_background:
            return task
        self._sent_to_background.remove(result.tool_use_id)
        return task or (details and details.task_id) or result.tool_use_id

    def _own_seconds(
        self, event: Event, call: str | None, details: ToolResult | None
    ) -> float | None:
        """The time that the tool ran, which leaves out a wait for approval."""
        timestamp, seconds_running = self._progress.pop(call, (None, 0))
        # An MCP tool may mean anything by the same fields.
        if details and event.attrs.get("kind") != "other":
            if (milliseconds := details.total_duration_ms or details.duration_ms) is not None:
                return milliseconds / 1000
            if details.duration_seconds is not None:
                return details.duration_seconds
        if timestamp and event.ts and (logged := times.normalise(timestamp)):
            return seconds_running + max(times.seconds_between(logged, event.ts), 0)
        return None
