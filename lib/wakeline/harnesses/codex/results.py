"""How a call ended: from the output that the model got, and from Codex's report of the run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from wakeline import jsonl
from wakeline.harnesses import calls
from wakeline.harnesses.codex import tools
from wakeline.harnesses.codex.records import Payload, texts_of
from wakeline.harnesses.codex.threads import member
from wakeline.harnesses.scanning import loose

if TYPE_CHECKING:
    from wakeline.events import Attrs

_OUTCOMES = {"completed": "ok", "failed": "error", "declined": "refused"}
_LARGEST_STATUS = 1 << 32


def json_object(text: str) -> Attrs:
    is_object = text.startswith("{")
    return (is_object and jsonl.decode_object(text.encode(errors="replace"))) or {}


def add_exit(attrs: Attrs, exit_code: object, output: str) -> None:
    if type(exit_code) is int and abs(exit_code) <= _LARGEST_STATUS:
        if attrs["kind"] == "shell":
            calls.add_exit(attrs, exit_code, output)
        else:
            attrs["outcome"] = "error" if exit_code else "ok"


def add_output(attrs: Attrs, text: str) -> None:
    """The `shell` tool and early patches wrap their output in JSON, with the exit code."""
    wrapped = json_object(text) if attrs["kind"] in ("shell", "edit") else None
    exit_code = member(wrapped, "metadata", "exit_code")
    if exit_code is None:
        attrs["output"] = text
        tools.add_result(attrs, text)
        return
    attrs["output"] = calls.text_in(wrapped, "output") or ""
    add_exit(attrs, exit_code, attrs["output"])
    seconds = member(wrapped, "metadata", "duration_seconds")
    if isinstance(seconds, int | float) and 0 <= seconds <= _LARGEST_STATUS:
        attrs["duration_ms"] = round(seconds * 1000)


def add_run(attrs: Attrs, run: Payload) -> None:
    """The output says better why a call did not run, or did not finish."""
    if attrs.get("outcome") in ("refused", "interrupted"):
        return
    output = "".join(texts_of(run.aggregated_output))
    attrs.setdefault("output", output)
    result = loose(run.result)
    if run.success is False or member(result, "Err") or member(result, "Ok", "isError"):
        attrs["outcome"] = "refused" if run.status == "declined" else "error"
    elif run.exit_code is not None and run.status != "declined":
        add_exit(attrs, run.exit_code, output)
    elif run.status in _OUTCOMES or run.success or result:
        attrs["outcome"] = _OUTCOMES.get(run.status or "", "ok")
    if run.duration and run.duration.secs <= _LARGEST_STATUS and attrs.get("outcome") != "refused":
        attrs["duration_ms"] = run.duration.secs * 1000 + run.duration.nanos // 1_000_000


def call_of(run: Payload) -> Attrs:
    """The attributes of a call that only the report of its run shows."""
    if run.command:
        words = loose(run.command)
        line = tools.command_line(list(map(str, words))) if isinstance(words, list) else words
        return tools.call("exec_command", {"cmd": line})
    if run.changes:
        changes = loose(run.changes)
        paths = list(changes) if isinstance(changes, dict) else None
        return calls.describe("apply_patch", "edit", None, paths=paths)
    invoked = loose(run.invocation)
    server = run.server or calls.text_in(invoked, "server")
    tool = run.tool or calls.text_in(invoked, "tool")
    return tools.call(
        f"mcp__{server}__{tool}", loose(run.arguments) or member(invoked, "arguments")
    )
