"""sessions(1)."""

from __future__ import annotations

from wakeline.base import times
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.history.scan import SessionInfo
from wakeline.io import output
from wakeline.reports.activity import Activity

USAGE = f"""List the agent sessions of this checkout.

Usage: sessions [options] [--root DIR]... [--] [FILE...]

Options:
  --wide              Add each session's parent, directory, branch, pull request and log.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = """session:id harness? start:time end:time? prompts:count? calls:count errors:count
    refused:count? sources? title:text"""
WIDE = "parent:id cwd:path branch:text pull-request log"


class Sessions(Command):
    name = "sessions"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        sessions = self.selection.sessions(Activity(self.selection.own_secrets()))
        self.status = self.selection.report()
        if sessions:
            rows = (_row(each, self.selection.archive.path_of(each)) for each in sessions)
            self.printer.rows(COLUMNS.split(), rows, WIDE.split())
            self.selection.note_lifetime(sessions)
        else:
            self.selection.say_empty(self.printer)
        return self.status


def _row(session: SessionInfo, log: str) -> tuple[output.Cell, ...]:
    *counts, title, branch, pull_request = session.result
    span = times.to_second(session.start), times.to_second(session.end)
    sources = ",".join(session.sources)
    return (
        session.id,
        session.harness,
        *span,
        *counts,
        sources,
        title,
        session.parent,
        session.cwd,
        branch,
        pull_request,
        log,
    )


main = Sessions.main
