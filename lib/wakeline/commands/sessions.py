"""sessions(1)."""

from __future__ import annotations

from typing import NamedTuple

from wakeline import output, times
from wakeline.commands import selection
from wakeline.commands.command import Arguments, Command
from wakeline.events import Event
from wakeline.harnesses.logs import Detail
from wakeline.history.survey import Session
from wakeline.masking import Masker
from wakeline.measure.activity import Activity, ActivityTally
from wakeline.sandbox import Needs

USAGE = f"""List the agent sessions of this checkout.

Usage: sessions [options] [--root DIR]...

Options:
  --wide              Add each session's parent and directory.
{selection.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session harness start end prompts calls errors refused sources title"
WIDE = "parent cwd"


class Sessions(Command):
    name = "sessions"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        masker = self.selection.own_masker()
        sessions = self.selection.sessions(_MaskedActivity(masker) if masker else Activity())
        self.status = self.selection.report()
        if sessions:
            self.printer.rows(COLUMNS.split(), map(_row, sessions), WIDE.split())
            self.selection.note_lifetime(sessions)
        else:
            self.printer.nothing(self.selection.no_session())
        return self.status


class _MaskedActivity(NamedTuple):
    """Not cached, so that a title is never kept under other patterns than today's."""

    masker: Masker
    detail: Detail = Activity().detail
    cache_key: None = None

    def begin(self, session: str) -> ActivityTally:
        return _MaskedTally(self.masker)


class _MaskedTally(ActivityTally):
    def __init__(self, masker: Masker) -> None:
        super().__init__()
        self._masker = masker

    def see(self, event: Event) -> None:
        if event.name == "prompt.submitted" and (text := event.attrs.get("text")):
            event = event.copy()
            event.attrs["text"] = self._masker.text(text)
        super().see(event)


def _row(session: Session) -> tuple[output.Cell, ...]:
    *counts, title = session.result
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
    )


main = Sessions.main
