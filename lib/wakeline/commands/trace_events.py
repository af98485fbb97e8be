"""trace-events(1)."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.io import jsonl, output
from wakeline.io.progress import Progress
from wakeline.trace import masking
from wakeline.trace.events import Event, context_size, subject

if TYPE_CHECKING:
    from wakeline.trace.telemetry import Patterns

USAGE = f"""Show the events of the last session, of another, or of logs and traces.

Usage: trace-events [options] [--root DIR]... [--] [FILE...]

Options:
  --all               Every chosen session, not only the last.
  --wide              Add the session, the sub-agent and how the event was recorded.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "ts:instant source? event outcome:verdict what:text"
WIDE = "session:id agent:id via"
_WHAT_LENGTH = 200
_SUMMARY_KEYS = (
    "text",
    "message",
    "description",
    "reason",
    "trigger",
    "path",
    "name",
    "cwd",
    "agent_id",
)


class TraceEvents(Command):
    name = "trace-events"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.every = arguments["--all"] or bool(arguments["FILE"])
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        sessions = self.selection.last_or_all(self.selection.usage(), every=self.every)
        archive = self.selection.archive
        with Progress("writing events", archive.size_of(sessions), sys.stdout):
            self._print(archive.events(sessions))
        return self.selection.report()

    def _print(self, events: Iterable[Event]) -> None:
        if self.printer.form == "json":
            sys.stdout.writelines(jsonl.encode(event.record()) + "\n" for event in events)
        else:
            own = self.selection.own_secrets()
            self.printer.rows(COLUMNS.split(), (_row(each, own) for each in events), WIDE.split())


def _row(event: Event, own_secrets: Patterns) -> tuple[output.Cell, ...]:
    what = output.excerpt(
        masking.mask(_what(event)[: _WHAT_LENGTH * 50], own_secrets), _WHAT_LENGTH
    )
    narrow = event.ts, event.source, event.name, event.attrs.get("outcome"), what or None
    return (*narrow, event.session, event.attrs.get("agent_id"), event.via)


def _what(event: Event) -> str:
    attrs = event.attrs
    if event.name in ("model.request", "usage.total"):
        figures = {"context": context_size(attrs), "output": attrs.get("output")}
        counts = (f"{name}={count}" for name, count in figures.items() if count is not None)
        return " ".join(filter(None, (attrs.get("purpose"), attrs.get("model"), *counts)))
    if "command" in attrs or "tool_name" in attrs:
        return subject(attrs)
    return next((attrs[key] for key in _SUMMARY_KEYS if isinstance(attrs.get(key), str)), "")


main = TraceEvents.main
