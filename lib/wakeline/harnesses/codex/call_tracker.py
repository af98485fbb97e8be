"""Pair the tool calls of one thread with their results.

A call has up to three records, in any order after the first: the call, the output that the
model got, and Codex's own report of the run.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import stringzilla

from wakeline.base import times
from wakeline.harnesses.calls import text_in
from wakeline.harnesses.codex import code_mode, results, tools
from wakeline.harnesses.codex.background import Processes
from wakeline.harnesses.codex.call_writer import CallWriter, TrackedCall
from wakeline.harnesses.codex.code_mode import Script
from wakeline.harnesses.codex.event_buffer import EventBuffer, Response
from wakeline.harnesses.codex.printed import Run
from wakeline.harnesses.codex.records import Payload, texts_of
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.truncate import truncate_long_strings
from wakeline.io.decoding import Raw, decode_lenient
from wakeline.trace.events import drop_none

if TYPE_CHECKING:
    from wakeline.trace.events import Attrs

_BUILT_IN_NAMESPACES = ("", "functions", "collaboration", "multi_agent_v1")
_EDITS_AND_SPAWNS = ("apply_patch", "spawn_agent", "spawn_agents_on_csv")
# These run on the provider's servers, and are logged only when they have finished.
_HOSTED = ("web_search_call", "image_generation_call")


class CallTracker:
    def __init__(
        self, buffer: EventBuffer, writer: CallWriter, detail: Detail, launches: dict[str, Attrs]
    ) -> None:
        self.writer = writer
        self.processes = Processes(writer)
        self._buffer = buffer
        self._tracks_all = detail > Detail.USAGE
        self.wants_edits = detail > Detail.COUNTS
        """At Detail.COUNTS, edits matter only once this thread has started a sub-agent."""
        self._launches = launches
        self._seen: set[int] = set()
        self._open: dict[str, TrackedCall] = {}
        self._scripts: dict[str, Script] = {}
        self._script_of_cell: dict[str | None, str] = {}

    def add_call(self, payload: Payload) -> None:
        response = self._buffer.response_of_item()
        call_id, name = payload.call_id or payload.id, _name_of(payload)
        raw = payload.arguments or payload.input or payload.action
        if not self._is_tracked(name, raw) or (call_id and not self._is_new(call_id)):
            return
        if not self.wants_edits:
            self.wants_edits = "spawn_agent" in name or _may_spawn(bytes(raw))
            if not self.wants_edits:
                return
        arguments = decode_lenient(raw)
        if payload.arguments and isinstance(arguments, str):
            arguments = results.json_object(arguments) or arguments
        # Counting a patch needs neither its result nor its fingerprint, which is slow.
        is_only_counted = bool(call_id) and name == "apply_patch" and not self._tracks_all
        attrs = tools.call(name, arguments, omit_input=is_only_counted)
        call = TrackedCall(call_id, attrs, response)
        if name == "exec" and isinstance(arguments, str) and call_id:
            script = self._scripts[call_id] = Script(arguments, self._buffer.ts)
            if not script.polls:
                self.processes.end_unpolled()
        else:
            self._start(call, arguments)
        if payload.type in _HOSTED:
            self._end(call, {"outcome": "error" if payload.status == "failed" else "ok"})
        elif call_id and not is_only_counted:
            self._open[call_id] = call

    def add_output(self, payload: Payload) -> None:
        call = self._open.get(payload.call_id or "")
        if call is None or call.in_background:
            return
        wants_texts = self.writer.wants_texts
        texts = texts_of(payload.output if wants_texts else truncate_long_strings(payload.output))
        if call.id in self._scripts:
            self._add_script_output(call, texts)
            return
        text = "".join(texts)
        if call.polls:
            self._add_poll_output(call, texts)
        elif call.attrs["kind"] == "shell" and not call.report and (run := results.running(text)):
            self.processes.add(self._open.pop(call.id), run)
        else:
            self._end(call, results.from_output(call.attrs, text))
        if call.attrs["kind"] == "agent":
            self._link_agent(text_in(results.json_object(text), "agent_id"), call.attrs)

    def add_report(self, report: Payload, started_ms: int | None = None) -> None:
        """Add the run report of a command, a patch or a call to an MCP server."""
        if not self.wants_edits:
            return
        call_id = report.call_id or report.id or ""
        if call := self.processes.running.get(call_id):
            call.report = report
            self.processes.end(call, {})
        elif (call := self._open.get(call_id)) and call_id not in self._scripts:
            call.report = report
        else:
            may_be_nested = self._scripts or self.processes.running
            is_wanted = report.changes or may_be_nested or self._is_tracked("", report.command)
            if is_wanted and report.source != "user_shell" and self._is_new(call_id):
                self._add_nested_call(call_id, report, times.normalise(started_ms))

    def add_agent_start(self, activity: Payload) -> None:
        call = self._open.get(activity.id or "")
        launch = call.attrs if call else drop_none(call_id=activity.id)
        self._link_agent(activity.agent_thread_id, launch)

    def end_open_calls(self, outcome: str | None = None) -> None:
        """End the calls that have no output, where a report or `outcome` says how."""
        for call in list(self._open.values()):
            if call.id in self._scripts:
                if outcome or not call.in_background:
                    self._end_script(call, outcome)
            elif call.report or outcome:
                self._end(call, {} if call.report else {"outcome": outcome})
        self.processes.end_unpolled()

    def finish(self) -> None:
        self.end_open_calls()
        for call_id in list(self._scripts):
            self._end_script(self._open[call_id], None)
        self.processes.finish()

    def is_waiting(self) -> bool:
        """Whether a tracked call lacks its result."""
        return bool(self._open or self.processes.running)

    def needs_call(self, line: bytes) -> bool:
        """Whether the undecoded line of a call or of its report can matter below OUTCOMES."""
        return self.is_waiting() or _may_edit_or_spawn(line)

    def _is_tracked(self, name: str, arguments: Raw) -> bool:
        """Below Detail.OUTCOMES, track only the calls that may edit or start a sub-agent."""
        if self._tracks_all or name.endswith(_EDITS_AND_SPAWNS):
            return True
        return _may_edit_or_spawn(bytes(arguments)) or (name == "wait" and bool(self._scripts))

    def _is_new(self, call_id: str) -> bool:
        known_before = len(self._seen)
        self._seen.add(hash(call_id))
        return len(self._seen) > known_before

    def _link_agent(self, agent: str | None, launch: Attrs) -> None:
        if agent:
            kept = ("call_id", "agent_type", "description")
            self._launches[agent] = {key: launch[key] for key in kept if key in launch}

    def _start(self, call: TrackedCall, arguments: object, began: str | None = None) -> None:
        call.polls = results.polled_id(call.attrs["tool_name"], arguments)
        if call.polls is None:
            self.processes.end_unpolled()
        elif call.attrs["tool_name"] == "write_stdin":
            call.attrs |= self.processes.typed_command(call.polls, arguments)
        self.writer.start(call, began)

    def _end(self, call: TrackedCall, result: Attrs) -> None:
        self._open.pop(call.id, None)
        self.writer.end(call, result)

    def _add_poll_output(self, poll: TrackedCall, texts: list[str]) -> None:
        """The output and the exit code belong to the polled call."""
        text = "".join(texts)
        result = results.from_output(poll.attrs | {"kind": "other"}, text)
        if poll.attrs["tool_name"] == "wait":
            script_id = self._script_of_cell.get(poll.polls, "")
            if script_id in self._scripts and "\nOutput:" in text:
                self._add_script_output(self._open[script_id], texts)
        elif (run := results.run_in(text)) and self.processes.add_polled(poll.polls, run):
            result["outcome"] = "ok"
        self._end_poll(poll, result)

    def _end_poll(self, poll: TrackedCall, result: Attrs) -> None:
        """A line that was typed into a shell has no exit code of its own."""
        if poll.attrs["kind"] == "shell" and result.get("outcome") == "ok":
            del result["outcome"]
        self._end(poll, result | {"kind": poll.attrs["kind"]})

    def _add_script_output(self, call: TrackedCall, texts: list[str]) -> None:
        header = self._scripts[call.id].add_output(texts)
        if cell := code_mode.running_cell(header):
            self._script_of_cell[cell], call.in_background = call.id, True
        else:
            self._end_script(call, code_mode.outcome_of(header, "".join(texts)), header)

    def _add_nested_call(self, call_id: str, report: Payload, began: str | None) -> None:
        attrs = results.call_from_report(report)
        script_id, script = next(reversed(self._scripts.items()), ("", None))
        command = attrs.get("command")
        self.processes.expects_reports |= bool(command)
        call = self.processes.with_command(command) if command else None
        if call and not (script and script.has_command(command)):
            call.in_background = True
        else:
            response = self._open[script_id].response if script else Response(None)
            call = TrackedCall(call_id, script.match_report(attrs) if script else attrs, response)
            self.writer.start(call, began)
        call.report = report
        self.processes.end(call, {})

    def _end_script(self, call: TrackedCall, outcome: str | None, header: str = "") -> None:
        """`outcome` is None if the log does not give the script's end."""
        script = self._scripts.pop(call.id)
        del self._open[call.id]
        output, final_call = header + "".join(script.texts), None
        if outcome not in (None, "ok"):
            final_call = script.pop_failed_call(output) or call.attrs
        elif not (script.unreported or script.has_reports):
            final_call = call.attrs  # A script that calls nothing is itself the call.
        seconds = results.wall_time(header)
        if call.in_background:  # The header has only the time of the last `wait`.
            seconds = script.seconds_until(self._buffer.ts) if outcome else None
        for number, (attrs, run) in enumerate(script.unreported_runs(seconds), 1):
            nested = TrackedCall(f"{call.id}/{number}", attrs, call.response)
            nested.in_background = call.in_background
            self._start(nested, attrs.get("input"), call.response.ts)
            if outcome:
                self._end_nested_call(nested, run)
            elif call.in_background and attrs["kind"] == "shell":
                self.processes.add(nested, run or Run(""))
        if final_call:
            last = TrackedCall(call.id, final_call, call.response)
            self.writer.start(last, call.response.ts)
            if outcome:
                self._end(last, {"outcome": outcome, "output": output})

    def _end_nested_call(self, call: TrackedCall, run: Run | None) -> None:
        result: Attrs = {"outcome": "ok"} | ({"output": run.output} if run else {})
        if call.polls:
            if run:
                self.processes.add_polled(call.polls, run)
            self._end_poll(call, result)
        elif call.attrs["kind"] == "shell":
            self.processes.add(call, run or Run(""))
        else:
            self._end(call, result)


def _may_spawn(text: bytes) -> bool:
    found: bool = stringzilla.contains(text, b"spawn_agent")
    return found


def _may_edit_or_spawn(text: bytes) -> bool:
    has = stringzilla.contains
    return has(text, b"apply_patch") or has(text, b"applypatch") or _may_spawn(text)


def _name_of(payload: Payload) -> str:
    """The tool's name, in the form that gives the fingerprint that a hook gives."""
    name = payload.name or (payload.type or "").removesuffix("_call")
    namespace = payload.namespace or ""
    if namespace in _BUILT_IN_NAMESPACES:
        return name
    return (
        f"{namespace.rstrip('_')}__{name.lstrip('_')}"
        if namespace.startswith("mcp__")
        else namespace + name
    )
