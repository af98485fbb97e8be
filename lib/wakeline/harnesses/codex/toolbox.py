"""Follow the tool calls of one thread from the model's wish to their end.

A call has up to three records: the call, the output that the model got, and a report of the
run. In code mode the model calls only `exec`, and what counts is the calls that its script makes.
"""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from wakeline import times
from wakeline.events import known
from wakeline.harnesses.calls import number_after, text_in
from wakeline.harnesses.codex import results, scripts, tools
from wakeline.harnesses.codex.journal import Journal, Response
from wakeline.harnesses.codex.records import Payload, texts_of
from wakeline.harnesses.codex.threads import member
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.scanning import loose

if TYPE_CHECKING:
    from wakeline.events import Attrs

_OWN_NAMESPACES = (None, "", "functions", "collaboration", "multi_agent_v1")
_RUNNING = "Process running with session ID "
_SCRIPT_RUNNING = "Script running with cell ID "
_MOST_UNREPORTED = 64


class _Call:
    __slots__ = ("attrs", "response", "run", "spelled", "waits_for", "yielded")

    def __init__(self, attrs: Attrs, response: Response) -> None:
        self.attrs = attrs
        self.response = response
        self.run: Payload | None = None
        self.yielded = False
        """Whether its output said that it goes on."""
        self.waits_for: str | None = None
        """The process or script that it polls."""
        self.spelled: list[Attrs] | None = None
        """For a script, the calls in its text that no report has accounted for."""


class Toolbox:
    def __init__(self, journal: Journal, detail: Detail, launches: dict[str, Attrs]) -> None:
        self._journal = journal
        self._detail = detail
        self._launches = launches
        self._open: dict[str, _Call] = {}
        self._seen: set[int] = set()
        self._background: dict[str, _Call] = {}
        self._scripts: list[_Call] = []
        self._unreported: deque[_Call] = deque(maxlen=_MOST_UNREPORTED)

    def call(self, payload: Payload) -> None:
        response = self._journal.response()
        call_id = payload.call_id or payload.id
        if call_id and not self._is_new(call_id):
            return
        raw = payload.arguments or payload.input or payload.action
        name = _name_of(payload)
        if self._detail is Detail.USAGE and not _edits_or_spawns(name, bytes(raw)):
            return
        arguments = loose(raw)
        if payload.arguments and isinstance(arguments, str):
            arguments = results.json_object(arguments) or arguments
        call = _Call(known(call_id=call_id) | tools.call(name, arguments), response)
        if name == "exec" and isinstance(arguments, str) and call_id:
            call.spelled = [tools.call(*each) for each in scripts.calls_in(arguments)]
            self._scripts.append(call)
        if not call.spelled:
            self._start(call)
        if name in ("write_stdin", "wait"):
            polled = member(arguments, "session_id") or member(arguments, "cell_id")
            call.waits_for = f"{name} {polled}"
        if payload.type in ("web_search_call", "image_generation_call"):
            # These run at the provider's, and are recorded when they are over.
            self._end(call, outcome="error" if payload.status == "failed" else "ok")
        elif call_id:
            self._open[call_id] = call

    def output(self, payload: Payload) -> None:
        call = self._open.get(payload.call_id or "")
        if call is None or call.yielded:
            return
        texts = texts_of(payload.output)
        if call.waits_for and (polled := self._background.pop(call.waits_for, None)):
            self._take_output(polled, texts)
            self._end(call, outcome="ok", output="".join(texts))
        else:
            self._take_output(call, texts)
        if call.attrs["kind"] == "agent":
            self.tie(text_in(results.json_object("".join(texts)), "agent_id"), call.attrs)

    def report(self, run: Payload, started_ms: int | None = None) -> None:
        """Take Codex's own account of a command, a patch or a call to an MCP server."""
        call_id = run.call_id or run.id or ""
        if call := self._open.get(call_id):
            call.run = run
            if call.yielded:
                self._end(call)
        elif (
            (self._detail > Detail.USAGE or run.changes or self._scripts)
            and run.source != "user_shell"
            and self._is_new(call_id)
        ):
            self._take_nested(call_id, run, times.normalise(started_ms))

    def started_agent(self, activity: Payload) -> None:
        call = self._open.get(activity.id or "")
        self.tie(activity.agent_thread_id, call.attrs if call else known(call_id=activity.id))

    def tie(self, agent: str | None, launch: Attrs) -> None:
        if agent:
            kept = ("call_id", "agent_type", "description")
            self._launches[agent] = {key: launch[key] for key in kept if key in launch}

    def settle(self, outcome: str | None = None) -> None:
        """End the calls that have no output, where a report or `outcome` says how."""
        for call in list(self._open.values()):
            if call.spelled is not None:
                if outcome or not call.yielded:
                    self._end_script(call, known(outcome=outcome), [])
            elif call.run:
                self._end(call)
            elif outcome and not call.yielded:
                self._end(call, outcome=outcome)

    def _is_new(self, call_id: str) -> bool:
        known_before = len(self._seen)
        self._seen.add(hash(call_id))
        return len(self._seen) > known_before

    def _start(self, call: _Call, ts: str | None = None) -> None:
        if self._detail < Detail.EVERYTHING:
            call.attrs.pop("input", None)
        earlier = self._journal.held[-1].ts if self._journal.held else None
        event = self._journal.emit("tool.pre", call.response.claim(dict(call.attrs)))
        if ts and earlier and event.ts:
            event.ts = min(max(ts, earlier), event.ts)

    def _end(self, call: _Call, **result: object) -> None:
        self._open.pop(call.attrs.get("call_id", ""), None)
        attrs = call.attrs | result
        if call.run:
            results.add_run(attrs, call.run)
        if self._detail < Detail.EVERYTHING:
            attrs.pop("output", None)
        self._journal.emit("tool.post", call.response.claim(attrs))

    def _take_output(self, call: _Call, texts: list[str]) -> None:
        if call.attrs["call_id"] not in self._open:
            return
        text = "".join(texts)
        header = text.partition("\nOutput:")[0]
        if header.startswith(_SCRIPT_RUNNING) and call.spelled is not None:
            cell = header.removeprefix(_SCRIPT_RUNNING).partition("\n")[0].strip()
            self._background[f"wait {cell}"], call.yielded = call, True
        elif call.spelled is not None:
            self._end_script(call, _script_result(header, text), texts)
        elif call.attrs["kind"] == "shell" and _RUNNING in header and not call.run:
            process = number_after(_RUNNING, header)
            self._background[f"write_stdin {process}"], call.yielded = call, True
        else:
            result = dict(call.attrs)
            results.add_output(result, text)
            self._end(call, **result)

    def _take_nested(self, call_id: str, run: Payload, started: str | None) -> None:
        reported = results.call_of(run)
        for call in self._unreported:
            if call.attrs.get("command") == reported.get("command", "") and not self._scripts:
                self._unreported.remove(call)
                call.run = run
                self._end(call)
                return
        script = self._scripts[-1] if self._scripts else None
        spelled = _take_alike(script.spelled or [], reported) if script else None
        response = script.response if script else Response(None)
        call = _Call({"call_id": call_id} | (spelled or reported), response)
        if script:
            script.run = run
        call.run = run
        self._start(call, started)
        self._end(call)

    def _end_script(self, script: _Call, result: Attrs, texts: list[str]) -> None:
        """Account for the calls of a script that have no report, as far as its output allows."""
        self._scripts.remove(script)
        script_id, spelled = script.attrs["call_id"], script.spelled or []
        made_calls, script.run = script.run is not None, None
        outcome = result.get("outcome")
        if not (spelled or made_calls):
            self._end(script, **result)
            return
        del self._open[script_id]
        if outcome not in (None, "ok"):
            # An exception ends a script, so only its first unreported call was made.
            blamed = spelled[0] if spelled else script.attrs
            self._start(call := _Call(blamed | {"call_id": script_id}, script.response))
            self._end(call, **result)
            return
        printed = [each for each in map(results.json_object, texts) if "wall_time_seconds" in each]
        if made_calls or len(printed) != sum(each["kind"] == "shell" for each in spelled):
            printed = []
        for number, attrs in enumerate(spelled, 1):
            call = _Call({"call_id": f"{script_id}/{number}"} | attrs, script.response)
            self._start(call, script.response.ts)
            ending = {"kind": attrs["kind"], "command": attrs.get("command")}
            if attrs["kind"] == "shell" and printed:
                ending["output"] = text_in(printed[0], "output") or ""
                results.add_exit(ending, printed.pop(0).get("exit_code"), ending["output"])
            elif attrs["kind"] != "shell":
                ending["outcome"] = outcome
            if ending.get("outcome"):
                self._end(call, **known(**ending))
            else:
                self._unreported.append(call)


def _name_of(payload: Payload) -> str:
    """The name that hooks give the tool."""
    name = payload.name or (payload.type or "").removesuffix("_call")
    space = payload.namespace
    if space is None or space in _OWN_NAMESPACES:
        return name
    return f"{space.rstrip('_')}__{name.lstrip('_')}" if space.startswith("mcp__") else space + name


def _edits_or_spawns(name: str, arguments: bytes) -> bool:
    return name in ("apply_patch", "spawn_agent", "exec", "wait") or b"apply_patch" in arguments


def _script_result(header: str, text: str) -> Attrs:
    result = {"kind": "other", "output": text}
    if header.startswith("Script failed"):
        tools.add_result(result, text.rpartition("Script error:\n")[2].partition("\nOutput:")[0])
        outcome = "error" if result["outcome"] == "ok" else result["outcome"]
    elif header.startswith("Script terminated"):
        outcome = "interrupted"
    else:
        tools.add_result(result, header)
        outcome = result["outcome"]
    return {"outcome": outcome, "output": text}


def _take_alike(spelled: list[Attrs], reported: Attrs) -> Attrs | None:
    """Remove the call that a report is about, and return it if its arguments are known."""
    same_tool = [each for each in spelled if each["tool_name"] == reported["tool_name"]]
    if reported["kind"] == "shell":
        same_tool = [each for each in spelled if each["kind"] == "shell"]
    alike = [each for each in same_tool if each.get("command") == reported.get("command")]
    for each in alike or [each for each in same_tool if "input" not in each]:
        spelled.remove(each)
        return each if "input" in each else None
    return None
