"""trace-show(1)."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from wakeline.base.errors import Failure, UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.history import cache
from wakeline.history.scan import SessionInfo
from wakeline.io import jsonl, output, readable, styled, textfiles
from wakeline.io.styled import Line, Span
from wakeline.reports.account import rows, screen
from wakeline.reports.account.reports import Report, Reporter
from wakeline.trace import telemetry
from wakeline.trace.masking import Masker, mask_id

if TYPE_CHECKING:
    from wakeline.history.archive import Archive
    from wakeline.reports.conversation.entries import Conversation, Entry

USAGE = f"""Tell what was asked, done and claimed in the last session, or in another.

Usage: trace-show [options] [--root DIR]... [--] [FILE...]

Options:
  --wide              The account without leaving out or cutting anything.
  --full              The whole conversation, with a line for each call and edits as diffs.
  --at MOMENT         The conversation around a call's id, or a time.
  -f, --follow        Print the conversation of a running session as it grows.
  --format FORMAT     text or markdown.
{selection_options.OPTIONS}{output.OPTIONS}"""

CONVERSATION, CONVERSATION_WIDE = "session ts role result text", "detail call-id agent diff output"
_ENTRIES_BEFORE_FOLLOWING = 10


class TraceShow(Command):
    name = "trace-show"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.at: str | None = arguments["--at"]
        self.full, self.follows = arguments["--full"], arguments["--follow"]
        self.wide = arguments["--wide"]
        self.form = _form(arguments)
        if self.follows and (self.at is not None or self.form in ("markdown", "table")):
            raise UsageError("-f excludes --at, --table and --format markdown")
        self.printer = output.Printer(arguments, paged=not self.follows)
        self.later_printer = output.Printer({**arguments, "--no-header": True}, paged=False)
        self.selection = selection.Selection(arguments)
        if self.follows and textfiles.has_spools():
            raise UsageError("-f cannot follow a pipe; name the log's file")
        self.settings = telemetry.load_file(self.selection.checkout)
        # "text": false is about what is stored and shared. The user may still read their own log.
        self.settings.text |= self.form != "markdown"

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        chosen = self.selection
        sessions = chosen.last_or_all(chosen.usage())
        if len(sessions) > 1 and (self.follows or self.at is not None):
            raise UsageError("-f and --at take one session; choose it with --session")
        if self.follows:
            self._follow(sessions[0])
        reporter = Reporter(chosen.archive, chosen.checkout, self.settings, chosen.cache_folder)
        by_id = {mask_id(each.id): each for each in sessions}
        shown = [(by_id[report.session], report) for report in reporter.reports(sessions)]
        self.status = chosen.report()
        if not shown:
            raise Failure("no session could be read")
        if self.form == "markdown":
            sys.stdout.writelines(f"{line}\n" for each in shown for line in self._markdown(*each))
        elif self.form == "text":
            self._print_text(shown)
        elif self._shows_conversation():
            entries = ((report.session, self._entries(each)[0]) for each, report in shown)
            _print_rows(self.printer, entries)
        elif self.form == "json":
            sys.stdout.writelines(jsonl.encode(rows.account_object(r)) + "\n" for _, r in shown)
        else:
            items = (row for _, report in shown for row in rows.account_rows(report))
            self.printer.rows(rows.ACCOUNT.split(), items)
        return self.status

    def _shows_conversation(self) -> bool:
        return self.full or self.at is not None

    def _print_text(self, shown: Sequence[tuple[SessionInfo, Report]]) -> None:
        lines: list[Line] = []
        for session, report in shown:
            lines += [styled.BLANK] * bool(lines)
            lines += self._text(session, report)
            if report.resume and len(shown) > 1:
                lines.append(styled.labelled("Resume", report.resume))
        self.printer.lines(lines)
        # Not wrapped, so that it can be copied, and not paged, so that it stays on the screen.
        if len(shown) == 1 and (resume := shown[0][1].resume):
            print(f"\nResume    {output.harmless(resume)}")

    def _text(self, session: SessionInfo, report: Report) -> Iterator[Line]:
        is_short = self.printer.form == "terminal" and not self.wide
        name = self.selection.short_ids([session])[0] if is_short else report.session
        yield from screen.heading(report, name)
        if self._shows_conversation():
            from wakeline.reports.conversation.screen import lines

            yield from lines(*self._entries(session))
        else:
            yield styled.BLANK
            yield from screen.sections(report.account, is_whole=self.wide)

    def _markdown(self, session: SessionInfo, report: Report) -> Iterator[str]:
        from wakeline.export import markdown

        facts = [readable.short_ids([report.session])[0], *report.facts()]
        yield from markdown.account(report.account, facts, is_whole=self.wide)
        if self._shows_conversation():
            yield from markdown.conversation(self._entries(session)[0])
        yield ""

    def _entries(self, session: SessionInfo) -> tuple[list[Entry], Entry | None]:
        """The entries to show, and the one that --at names."""
        from wakeline.reports.conversation import moment

        conversation = self._conversation(self.selection.archive, session)
        entries = conversation.entries()
        for entry in entries:
            entry.result = None if entry.result == "running" else entry.result
        if self.at is None:
            return entries, None
        index = moment.find(entries, self.at)
        entries[index].output = conversation.output_of(entries[index])
        return entries if self.full else moment.around(entries, index), entries[index]

    def _conversation(self, archive: Archive, session: SessionInfo) -> Conversation:
        from wakeline.reports.conversation.entries import Conversation

        events, masker = archive.events([session]), Masker(self.settings)
        return Conversation(session.id, events, self.selection.checkout, masker)

    def _follow(self, session: SessionInfo) -> None:
        """Returns only by an exception, such as that of Ctrl-C."""
        from wakeline.reports.conversation import follow
        from wakeline.reports.conversation.screen import lines

        chosen, archive = self.selection, self.selection.archive

        def state(list_again: bool) -> object:
            nonlocal archive, session
            if list_again:
                listed = archive.widened(chosen.scope)
                same = [each for each in listed.sessions(chosen.usage()) if each.id == session.id]
                if not same:
                    raise Failure(f"{session.id}: its log is gone")
                archive, session = listed, same[0]
            return [cache.state_of(log) for log in archive.logs_of(session)]

        [name] = chosen.short_ids([session])
        batches = follow.new_entries(lambda: self._conversation(archive, session).entries(), state)
        for number, entries in enumerate(batches):
            shown = entries if number or self.full else entries[-_ENTRIES_BEFORE_FOLLOWING:]
            if self.form == "text":
                opening = [] if number else [styled.line(Span(f"following {name}", "dim"))]
                self.printer.lines([*opening, *lines(shown)])
            else:
                printer = self.later_printer if number else self.printer
                _print_rows(printer, [(mask_id(session.id), shown)])
            sys.stdout.flush()


def _form(arguments: Arguments) -> str:
    """Unlike a table, the account is text in a pipe too, unless an option asks for rows."""
    chosen = arguments["--format"]
    if chosen not in (None, "text", "markdown"):
        raise UsageError(f"--format {chosen}: expected text or markdown")
    forms = [form for form in ("json", "table", "tsv", "csv") if arguments[f"--{form}"]]
    if chosen and forms:
        raise UsageError(f"--format and --{forms[0]} exclude each other")
    return forms[0] if forms else chosen or "text"


def _print_rows(printer: output.Printer, sessions: Iterable[tuple[str, list[Entry]]]) -> None:
    cells = (
        (name, e.ts, e.role, e.result, e.text, e.detail, e.call_id, e.agent, e.diff, e.output)
        for name, entries in sessions
        for e in entries
    )
    printer.rows(CONVERSATION.split(), cells, CONVERSATION_WIDE.split())


main = TraceShow.main
