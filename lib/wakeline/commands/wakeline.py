"""wakeline(1)."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from wakeline.base.errors import UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands import dispatch, selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.history.scan import SessionInfo
from wakeline.io import output, styled
from wakeline.trace import telemetry
from wakeline.trace.masking import mask_id

if TYPE_CHECKING:
    from wakeline.reports.account.reports import Report

USAGE = f"""Tell what the recent sessions did, or start another command: see wakeline help.

Usage: wakeline [options] [--root DIR]... [--] [FILE...]

Options:
  -n COUNT            The latest COUNT sessions; 10, unless a time, a file or an id chooses them.
  --all               Every chosen session.
  --wide              In rows, add the known cost, pull request, directory and resume command.
{selection_options.OPTIONS}{output.OPTIONS}"""

_RECENT = 10


class Digest(Command):
    name = "wakeline"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        count: str | None = arguments["-n"]
        if count is not None and not (count.isdecimal() and len(count) < 10 and int(count)):
            raise UsageError(f"-n {count}: expected a number from 1")
        if count and arguments["--all"]:
            raise UsageError("-n and --all exclude each other")
        _check_for_commands(arguments["FILE"])
        self.printer = output.Printer(arguments)
        self.selection = chosen = selection.Selection(arguments)
        self.is_named = bool(chosen.files or chosen.ids or chosen.wanted or chosen.commits)
        is_chosen = self.is_named or arguments["--all"] or any(chosen.window)
        self.count = int(count) if count else None if is_chosen else _RECENT
        self.scope_options = _scope_options(arguments)
        self.settings = telemetry.load_file(chosen.checkout)
        self.settings.text = True  # That setting is about what is stored and shared.

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        from wakeline.reports.account import rows
        from wakeline.reports.account.reports import Reporter

        chosen = self.selection
        sessions = chosen.sessions(chosen.usage())
        if not self.is_named:
            sessions = [each for each in sessions if each.active and not each.inherited]
        latest = sorted(sessions, key=lambda each: each.end or "", reverse=True)[: self.count]
        chosen.archive.keep_problems_of(latest)
        reporter = Reporter(chosen.archive, chosen.checkout, self.settings, chosen.cache_folder)
        reports = reporter.reports(latest)
        self.status = chosen.report()
        if (first := next(reports, None)) is None:
            chosen.say_empty(self.printer, lacking="any activity")
            return self.status
        reports = chain([first], reports)
        if self.printer.form == "terminal":
            self.printer.lines(self._lines(latest, reports, len(sessions)))
        else:
            cells = map(rows.digest_row, reports)
            self.printer.rows(rows.DIGEST.split(), cells, rows.DIGEST_WIDE.split())
        return self.status

    def _lines(
        self, sessions: list[SessionInfo], reports: Iterator[Report], total: int
    ) -> Iterator[styled.Line]:
        from wakeline.reports.account import screen

        names = self.selection.short_ids(sessions)
        short = {mask_id(each.id): name for each, name in zip(sessions, names, strict=True)}
        shown = []
        for report in reports:
            shown.append(short[report.session])
            place = report.cwd if self.selection.scope.checkout is None else None
            yield from screen.digest(report, shown[-1], place)
            yield styled.BLANK
        count = f"{len(shown)} of {total} sessions. " * (total > len(shown))
        files, first = self.selection.files, shown[0]
        chosen = ["--session", first, "FILE..."] if files else [first]
        words = shlex.join([*self.scope_options, *chosen])
        hint = f"{count}Next: wakeline show {words}, or wakeline help"
        yield styled.line(styled.Span(hint, "dim"))


class Help(Command):
    name = "wakeline"
    usage = "List the commands by task.\n\nUsage: wakeline help [COMMAND]\n"

    def __init__(self, arguments: Arguments) -> None:
        if word := arguments["COMMAND"]:
            raise UsageError(f"help {word}: no such command; wakeline help lists them")
        self.printer = output.Printer({})

    def needs(self) -> Needs:
        return Needs()

    def run(self) -> int:
        self.printer.lines(dispatch.help_lines())
        return 0


def _scope_options(arguments: Arguments) -> list[str]:
    """The options that another command needs to find the same sessions."""
    given = [(option, arguments[option]) for option in ("-C", "--name") if arguments[option]]
    given += [("--root", root) for root in arguments["--root"]]
    return ["-A"] * arguments["--any-checkout"] + [word for pair in given for word in pair]


def _check_for_commands(operands: list[str]) -> None:
    """A word that is nearly a command is more likely a typing mistake than a session's id."""
    word = operands[0] if operands else ""
    if re.fullmatch(r"[a-z-]*[g-z][a-z-]*", word) and not os.path.lexists(word):
        from difflib import get_close_matches

        if dispatch.command_named(word):
            raise UsageError(f"{word}: put the command first, and its options after it")
        if close := get_close_matches(word.removeprefix("trace-"), dispatch.commands(), 1, 0.7):
            raise UsageError(f"{word}: no such command; the closest is {close[0]}")


def main() -> int:
    word, *rest = sys.argv[1:] or [""]
    if word == "help":
        name = dispatch.command_named(rest[0]) if rest else None
        return dispatch.start(name, ["-h"]) if name else Help.main()
    name = dispatch.command_named(word)
    return dispatch.start(name, rest) if name else Digest.main()
