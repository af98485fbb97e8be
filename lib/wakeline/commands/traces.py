"""traces(1)."""

from __future__ import annotations

from wakeline import output, times
from wakeline.commands import selection
from wakeline.commands.command import Arguments, Command
from wakeline.history.choice import short_ids
from wakeline.history.survey import Session
from wakeline.sandbox import Needs

USAGE = f"""Show the requests, tokens and review rounds of each session.

Usage: traces [options] [--root DIR]...

Options:
  --wide              Add the whole id, the model, and tokens by kind.
{selection.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session start reqs peak out panel edits sub-in sub-out rev-peak"
WIDE = """id harness model parent partial in cache-write cache-read
    sub-reqs sub-fresh sub-cache-write sub-cache-read aux-in aux-out"""


class Traces(Command):
    name = "traces"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        chosen = self.selection.sessions(self.selection.usage())
        sessions = [session for session in chosen if session.result]
        self.status = self.selection.report()
        if sessions:
            rows = map(_row, short_ids([session.id for session in sessions]), sessions)
            self.printer.rows(COLUMNS.split(), rows, WIDE.split())
            self.selection.note_lifetime(sessions)
        else:
            self.printer.nothing(self.selection.no_session())
        return self.status


def _row(short_id: str, session: Session) -> tuple[output.Cell, ...]:
    # The figures come in the order of the columns, in two runs around the model.
    narrow, model, wide = session.result[:8], session.result[8], session.result[9:]
    start = times.to_second(session.start)
    return (short_id, start, *narrow, session.id, session.harness, model, session.parent, *wide)


main = Traces.main
