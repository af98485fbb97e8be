"""The options that choose sessions, which are the same in every command that reads them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from wakeline import harnesses
from wakeline.base import checkout, times, worktrees
from wakeline.base.errors import Failure, NoCheckout, UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands.command import Arguments
from wakeline.harnesses.logs import Detail, Scope, formats
from wakeline.history import cache
from wakeline.history.archive import Archive
from wakeline.history.choice import NoSuchSession, Window, pick
from wakeline.history.scan import Analysis, SessionInfo
from wakeline.history.sources import WHERE_ELSE, Sources
from wakeline.history.workers import Workers
from wakeline.io import output
from wakeline.reports.usage import Usage
from wakeline.trace import telemetry
from wakeline.trace.masking import mask_id

if TYPE_CHECKING:
    from wakeline.trace.telemetry import Patterns

_FILE_NAME = r"(?i)^-?$|[/\\]|\.(?:jsonl?|ndjson|gz|zst)$"


class Selection:
    """Made before the sandbox is entered; the sessions are read after."""

    def __init__(self, arguments: Arguments) -> None:
        operands: list[str] = arguments.get("FILE") or []
        self.files = operands if any(map(_names_a_file, operands)) else []
        self.ids = [] if self.files else operands
        """The plain arguments, if they are session ids or prefixes."""
        self.wanted: str | None = arguments["--session"]
        self.window = Window.parse(
            arguments["--since"],
            arguments["--until"],
            arguments.get("--tz"),
            local=bool(arguments.get("--by")),
        )
        self._harness: str | None = arguments["--harness"]
        self._strict: bool = arguments["--strict"]
        everywhere = arguments["--any-checkout"] or bool(self.files)
        if self.files and arguments["--root"]:
            raise UsageError("--root and FILE exclude each other")
        if everywhere and arguments["--name"]:
            raise UsageError("--name names a checkout, so it excludes -A and FILE")

        self.checkout = _find_checkout(arguments["-C"], optional=everywhere or bool(self.ids))
        self.worktrees = worktrees.linked(self.checkout) if self.checkout else ()
        own_scope = Scope(self.checkout, arguments["--name"], self.worktrees)
        self.scope = Scope() if everywhere else own_scope
        if self.files:
            sources = Sources.of_files(self.files)
        elif arguments["--root"]:
            sources = Sources.of_roots(arguments["--root"])
        else:
            sources = self._default_sources()
        self._roots = sources.roots
        self._in_scope: list[SessionInfo] = []
        self._in_window: list[SessionInfo] = []
        self._has_reported = False

        settings, self._settings_failure = _settings_of(self.checkout)
        self._own_secrets = settings.patterns
        self.commits = None
        if (revision := arguments.get("--commit")) is not None:
            from wakeline.commits.choice import CommitChoice
            from wakeline.commits.indexing import Indexing

            indexing = Indexing(self.checkout, settings.patterns)
            self.commits = CommitChoice(revision, arguments["-C"] or ".", indexing)
        is_uncached = self.files or arguments["--no-cache"] or self._settings_failure
        folder = None if is_uncached else cache.open_folder(self.checkout, settings)
        trees = [self.checkout, *worktrees.readable(self.checkout)] if self.checkout else []
        self.cache_folder = folder
        self.needs = Needs(
            read=[*trees, *sources.readable],
            write=[folder.path] if folder else [],
        )
        self.workers = workers = Workers()
        if len(self.files) != 1:
            workers.spawn(self.needs)
        self.archive = Archive(
            sources, self.scope, harness=self._harness, cache_folder=folder, workers=workers
        )

    def usage(self) -> Usage:
        """The cheapest analysis, which also serves to list sessions."""
        return Usage(self.checkout, Detail.OUTCOMES if self._strict else Detail.COUNTS)

    def own_secrets(self) -> Patterns:
        """The checkout's own patterns, for a command that shows text."""
        if self._settings_failure:
            output.warn(f"{self._settings_failure}; only the built-in patterns are masked")
        return self._own_secrets

    def sessions(self, analysis: Analysis) -> list[SessionInfo]:
        """Every chosen session, by start, with the result of the analysis."""
        names = [*self.ids, *([] if self.wanted is None else [self.wanted])]
        is_slow = analysis.cache_key is None or analysis.detail >= Detail.EFFECTS
        if is_slow and (names or any(self.window) or self.commits):
            return self.archive.analyse(self.sessions(self.usage()), analysis)
        linked = self.commits.ids(self.archive) if self.commits else None
        found = self._in_scope = self.archive.sessions(analysis)
        if not found:
            self._check_harness()
        if linked is not None:
            found = [each for each in found if each.id in linked]
        if any(self.window):
            found = [each for each in found if self.window.overlaps(each.start, each.end)]
        self._in_window = found
        if names and (found or names != ["last"]):
            picked = {self._pick(name).id for name in names}
            found = [each for each in found if each.id in picked]
        self.archive.keep_problems_of(found)
        return found

    def last_or_all(self, analysis: Analysis, *, every: bool = False) -> list[SessionInfo]:
        """For commands about one session: the last, unless files, commits or `every` ask."""
        if not (every or self.files or self.ids or self.commits):
            self.wanted = self.wanted or "last"
        found = self.sessions(analysis)
        if self.files and not self.wanted:
            found = [each for each in found if not each.inherited] or found
        if not found:
            self.report()
            raise Failure("; ".join(filter(None, (self.no_session(), self._why_empty()))))
        return found

    def short_ids(self, sessions: Sequence[SessionInfo]) -> list[str]:
        """Masked prefixes that no other session in scope has, so that each can be typed."""
        from wakeline.io.readable import short_ids

        ids = [each.id for each in (*sessions, *self._in_scope)]
        pairs = zip(ids, short_ids(ids)[: len(sessions)], strict=False)
        return [short if mask_id(whole) == whole else mask_id(whole) for whole, short in pairs]

    def say_empty(self, printer: output.Printer, suffix: str = "", lacking: str = "") -> None:
        """Print the line that stands for no rows, and then why, on stderr.

        `lacking` is what a session needs to get a row, such as "a model request".
        """
        printer.nothing(self.no_session() + suffix)
        sys.stdout.flush()
        if self._in_window and lacking:
            output.warn(f"no chosen session has {lacking}; sessions(1) lists them all")
        elif reason := self._why_empty():
            output.warn(reason)

    def no_session(self) -> str:
        if self.files:
            return "no session could be read"
        names = filter(None, (each.name_of(self.scope) for each in formats().values()))
        return f"no session of {next(names, self.scope.checkout or 'any checkout')}"

    def note_lifetime(self, sessions: Sequence[SessionInfo]) -> None:
        """At a terminal, warn that the figures include time outside the chosen window."""
        window = self.window
        times = (moment for each in sessions for moment in (each.start, each.end))
        if any(window) and sys.stderr.isatty() and not all(window.overlaps(t, t) for t in times):
            output.warn("these are lifetime figures, also for the time outside the window")

    def report(self) -> int:
        """Name what could not be read, once, and return the exit status that this calls for."""
        problems = self.archive.problems
        status = int(self._strict and bool(problems))
        self._has_reported |= bool(problems)
        for path in sorted(problems):
            output.warn(f"{path}: {problems.pop(path)}")
        return status

    def _default_sources(self) -> Sources:
        try:
            return Sources.default(self.checkout, self.worktrees)
        except Failure as failure:
            if self.ids:
                cause = f"{self.ids[0]}: not read: No such file or directory; as a session id"
                raise Failure(f"{cause}, {failure}") from None
            raise

    def _pick(self, name: str) -> SessionInfo:
        try:
            return pick(self._in_window, name)
        except Failure as failure:
            self.archive.keep_problems_of([])
            self.report()
            if not isinstance(failure, NoSuchSession):
                raise
            causes = [str(failure) + ", and no such file" * (name in self.ids)]
            is_in_scope = any(each.id.startswith(name) for each in self._in_scope)
            if is_in_scope and self.commits and not any(self.window):
                causes.append(f"it is not linked to {self.commits.revision}")
            elif is_in_scope and any(self.window):
                causes.append("it is outside the window; leave out --since and --until")
            elif self._harness:
                causes.append(f"only {self._harness} was searched; try without --harness")
            elif self.scope.checkout:
                causes.append("only this checkout was searched; try -A")
            raise Failure("; ".join(causes)) from None

    def _why_empty(self) -> str | None:
        """The narrowest option that excluded every session, and what to try."""
        if self._in_window:
            return None
        if self._in_scope and self.commits and not self.commits.ids(self.archive):
            return self.commits.why_empty()
        if self._in_scope:
            ends = [each.end for each in self._in_scope if each.end]
            latest = f"the latest ended at {times.to_second(max(ends))}" if ends else "no times"
            return f"every session is outside the window ({latest}); try a wider --since or --until"
        if self._harness and (others := self.archive.widened(self.scope).sessions(self.usage())):
            names = ", ".join(sorted({name for each in others for name in each.harnesses}))
            return f"no session is of {self._harness}; try --harness with one of: {names}"
        if self.files or self._has_reported:  # The input that was named may be the cause.
            return None
        if not self.archive.widened(Scope()).has_logs():
            return f"there are no logs in {', '.join(self._roots)}; {WHERE_ELSE}"
        if self.scope.checkout:
            return "the logs are of other checkouts; try -A, or --name if this checkout has moved"
        return "the logs hold no session"

    def _check_harness(self) -> None:
        """Traces may name any source, so an unknown name is an error only if no session has it."""
        known = {*harnesses.offering("hooks"), *(each.harness for each in formats().values())}
        if self._harness not in (None, *known):
            names = ", ".join(sorted(filter(None, known)))
            raise UsageError(f"--harness {self._harness}: unknown; the harnesses are {names}")


def _names_a_file(operand: str) -> bool:
    return os.path.lexists(operand) or re.search(_FILE_NAME, operand) is not None


def _settings_of(root: str | None) -> tuple[telemetry.Settings, Failure | None]:
    try:
        return telemetry.load_file(root), None
    except Failure as error:
        return telemetry.Settings(), error


def _find_checkout(start: str | None, *, optional: bool) -> str | None:
    if not optional:
        try:
            return checkout.find_root(start or ".")
        except NoCheckout as error:
            raise NoCheckout(f"{error}; go to a checkout, or choose all with -A") from None
    try:
        return checkout.find_root_if_any(start or ".")
    except Failure:
        # The current directory may be a worktree that has just been removed.
        if start:
            raise
        return None
