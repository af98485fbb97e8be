"""trace-status(1)."""

from __future__ import annotations

import os
import sys

from wakeline.base import checkout, worktrees
from wakeline.base.errors import Failure
from wakeline.base.sandbox import Needs
from wakeline.commands import selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.harnesses.status_line import TITLE, Input
from wakeline.history import cache
from wakeline.io import output
from wakeline.reports.status.line import Status, status_of
from wakeline.trace import telemetry
from wakeline.trace.masking import mask_id

USAGE = f"""Print a status line for {TITLE}: tests, files changed and findings.

Usage: trace-status [options] [--root DIR]... [--] [FILE...]

Options:
  --color             Colour the line, even in a pipe.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session tests files findings checks"
_CHOOSING = (
    "FILE",
    "--session",
    "--root",
    "--name",
    "--any-checkout",
    "--since",
    "--until",
    "--commit",
)
_LONGEST_INPUT = 1 << 20


class TraceStatus(Command):
    name = "trace-status"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.has_colour = (arguments["--color"] or sys.stdout.isatty()) and not os.getenv(
            "NO_COLOR"
        )
        wants_rows = any(arguments[f"--{form}"] for form in ("json", "table", "tsv", "csv"))
        self.printer = output.Printer(arguments) if wants_rows else None
        self.given = None if any(map(arguments.get, _CHOOSING)) else _read_input()
        if self.given is None:
            from wakeline.commands.selection import Selection

            self.selection = Selection(arguments)
            self.checkout = self.selection.checkout
        else:
            self.checkout = _checkout_of(arguments["-C"], self.given.cwd)
        self.settings = telemetry.load_file(self.checkout)
        is_cached = self.given and not arguments["--no-cache"]
        self.folder = cache.open_folder(self.checkout, self.settings) if is_cached else None

    def needs(self) -> Needs:
        if self.given is None:
            return self.selection.needs
        trees = [self.checkout, *worktrees.readable(self.checkout)] if self.checkout else []
        return Needs([*trees, *self.given.readable()], [self.folder.path] if self.folder else [])

    def run(self) -> int:
        if self.given is None:
            found = self._of_chosen_sessions()
        elif not os.path.lexists(self.given.transcript):  # It is made with the first prompt.
            found = {mask_id(self.given.session_id()): Status()}
        else:
            status = status_of(self.given, self.checkout, self.settings, self.folder)
            found = {mask_id(self.given.session_id()): status}
        if self.printer:
            rows = (
                (name, each.tests, each.files, len(each.findings), ",".join(each.findings))
                for name, each in found.items()
            )
            self.printer.rows(COLUMNS.split(), rows)
        else:
            print("\n".join(each.line(has_colour=self.has_colour) for each in found.values()))
        return self.status

    def _of_chosen_sessions(self) -> dict[str, Status]:
        from wakeline.reports.account.reports import Reporter

        chosen = self.selection
        sessions = chosen.last_or_all(chosen.usage())
        reporter = Reporter(chosen.archive, self.checkout, self.settings, chosen.cache_folder)
        accounts = {report.session: report.account for report in reporter.reports(sessions)}
        self.status = chosen.report()
        return {
            name: Status(
                account.tests,
                None if account.files is None else len(account.files),
                tuple(finding.check for finding in account.findings),
            )
            for name, account in accounts.items()
        }


def _read_input() -> Input | None:
    """None if stdin is a terminal, or empty."""
    content = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_LONGEST_INPUT)
    try:
        return Input.parse(content) if content.strip() else None
    except ValueError as error:
        raise Failure(f"stdin is not the JSON of a status line: {error}") from None


def _checkout_of(named: str | None, cwd: str | None) -> str | None:
    """The session's directory may be a worktree that has been removed."""
    return checkout.find_root_if_any(named or (cwd if cwd and os.path.isdir(cwd) else "."))


main = TraceStatus.main
