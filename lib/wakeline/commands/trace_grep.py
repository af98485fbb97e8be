"""trace-grep(1)."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import chain

from wakeline.base import times
from wakeline.base.sandbox import Needs
from wakeline.commands import choices, selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.history import streaming
from wakeline.history.scan import SessionInfo
from wakeline.io import jsonl, output, readable, styled
from wakeline.reports.search import pattern, prefilter
from wakeline.reports.search.matches import ROLES, Match, Search
from wakeline.trace.masking import mask_id

USAGE = f"""Search the prompts, messages, commands, edits and outputs of sessions.

Usage: trace-grep [options] [--role ROLE]... [--root DIR]... [--] PATTERN [FILE...]

Options:
  -i, --ignore-case   Ignore letter case.
  -F, --fixed-strings
                      PATTERN is plain text, not a regular expression.
  -w, --word-regexp   Match only whole words.
  -l, --list          Only list the sessions that match.
  -c, --count         Only count the matching lines of each session.
  --role ROLE         Only this role: prompt, message, command, edit, input or output.
  --all               Every chosen session, which is the default.
  --wide              Add the tool, call and sub-agent; with -l or -c, the title.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session:id ts:time role text:prose"
WIDE = "tool call_id agent:id"
SESSION_COLUMNS = "session:id count start:time harness? title:text"
MATCH, NO_MATCH, ERROR = 0, 1, 2
# A terminal shows so many characters before and after a match.
_BEFORE, _AFTER = 60, 100


class TraceGrep(Command):
    name = "trace-grep"
    usage = USAGE
    failure_status = ERROR

    def __init__(self, arguments: Arguments) -> None:
        self.pattern = pattern.compile_pattern(
            arguments["PATTERN"],
            ignore_case=arguments["--ignore-case"],
            fixed=arguments["--fixed-strings"],
            word=arguments["--word-regexp"],
        )
        self.roles = choices.chosen(arguments, "--role", ROLES) or ROLES
        self.lists, self.counts = arguments["--list"], arguments["--count"]
        self.is_wide, self.is_strict = arguments["--wide"], arguments["--strict"]
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        sessions = self.selection.sessions(self.selection.usage())
        found = self._matching(sessions)
        if first := next(found, None):
            self._print(chain([first], found), sessions)
        archive = self.selection.archive
        is_unread = any(map(jsonl.is_unread, archive.problems.values()))
        if self.selection.report() or (is_unread and (self.selection.files or not first)):
            return ERROR
        if not sessions:
            # Without a header the reason goes to stderr, so that stdout has only matches.
            self.selection.say_empty(output.Printer({"--tsv": True, "--no-header": True}))
        elif not first and sys.stderr.isatty():
            searched = f"{len(sessions)} session{'s' * (len(sessions) > 1)}"
            advice = "; -A searches every checkout" if self.selection.scope.checkout else ""
            output.warn(f"no match in {searched}{advice}")
        return MATCH if first else NO_MATCH

    def _matching(self, sessions: list[SessionInfo]) -> Iterator[SessionInfo]:
        archive, own_secrets = self.selection.archive, self.selection.own_secrets()
        requirements = pattern.requirements_of(self.pattern)
        only_counts = self.lists or self.counts
        search = Search(self.pattern, requirements, self.roles, own_secrets, only_counts)
        if not self.is_strict:
            sessions = prefilter.candidates(archive, sessions, requirements)
        for session in streaming.analysed(archive, sessions, search):
            if session.result.total:
                yield session._replace(id=mask_id(session.id))

    def _print(self, found: Iterator[SessionInfo], searched: Sequence[SessionInfo]) -> None:
        form = self.printer.form
        if self.lists and form == "tsv" and not self.is_wide:
            # As with grep, the names come alone, so that they can be another command's arguments.
            sys.stdout.writelines(f"{output.harmless(session.id)}\n" for session in found)
        elif self.lists or self.counts:
            columns = SESSION_COLUMNS.split()
            narrow = len(columns) if form == "terminal" else 1 if self.lists else 2
            self.printer.rows(columns[:narrow], map(_session_row, found), columns[narrow:])
        elif form == "terminal" and not self.is_wide:
            ids = [mask_id(session.id) for session in searched]
            self.printer.lines(_styled(found, dict(zip(ids, readable.short_ids(ids), strict=True))))
        else:
            rows = ((each.id, *match[:-2]) for each in found for match in each.result.matches)
            self.printer.rows(COLUMNS.split(), rows, WIDE.split())


def _session_row(session: SessionInfo) -> tuple[output.Cell, ...]:
    found = session.result
    return session.id, found.total, times.to_second(session.start), session.harness, found.title


def _styled(found: Iterator[SessionInfo], short_ids: dict[str, str]) -> Iterator[styled.Line]:
    for number, session in enumerate(found):
        if number:
            yield styled.BLANK
        name, title = styled.Span(short_ids[session.id], "yellow"), session.result.title or ""
        yield styled.line(name, "  ", styled.Span(title, "bold"), cut=True)
        for match in session.result.matches:
            when = readable.time(match.ts) if match.ts else "-"
            yield styled.labelled(f"  {when}  {match.role:8}", *_around(match), width=0)


def _around(match: Match) -> tuple[str, styled.Span, str]:
    text, start = match.text, match.start
    end = min(match.end, start + _AFTER)
    before = "…" * (start > _BEFORE) + text[max(start - _BEFORE, 0) : start]
    after = text[end : end + _AFTER] + "…" * (len(text) > end + _AFTER)
    before, after = re.sub(r"\s+", " ", before).lstrip(), re.sub(r"\s+", " ", after)
    return before, styled.Span(text[start:end], "bold red"), after


main = TraceGrep.main
