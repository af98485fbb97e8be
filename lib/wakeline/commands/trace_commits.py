"""trace-commits(1)."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator

from wakeline.base import times
from wakeline.base.errors import UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.commits import links, revisions
from wakeline.commits.diffs import DiffReader
from wakeline.commits.git import Git
from wakeline.commits.indexing import Indexing
from wakeline.commits.links import LinkedCommit
from wakeline.history.scan import SessionInfo
from wakeline.io import jsonl, output
from wakeline.trace import telemetry
from wakeline.trace.masking import Masker, mask_id

USAGE = f"""Find the sessions that made each commit, and whether their tests had passed.

Usage: trace-commits [options] [--root DIR]... [--] [REVISION...]

Options:
  --stdin             Read single commits from standard input, one on each line.
  --format FORMAT     markdown, a report for a pull request; or agent-trace.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "commit:id date:time session:id link share tests:verdict subject:text"


class TraceCommits(Command):
    name = "trace-commits"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.format: str | None = arguments["--format"]
        if self.format not in (None, "markdown", "agent-trace"):
            raise UsageError(f"--format {self.format}: expected markdown or agent-trace")
        for form in "json", "table", "tsv", "csv":
            if self.format and arguments[f"--{form}"]:
                raise UsageError(f"--format and --{form} exclude each other")
        if arguments["--stdin"] and arguments["REVISION"]:
            raise UsageError("--stdin and REVISION exclude each other")
        if arguments["--commit"] is not None and (arguments["--stdin"] or arguments["REVISION"]):
            raise UsageError("--commit excludes --stdin and REVISION")
        self.selection = selection.Selection({**arguments, "--commit": None})
        self.settings = telemetry.load_file(self.selection.checkout)
        self.masker = Masker(self.settings)

        git = Git(arguments["-C"] or ".")
        if arguments["--stdin"]:
            text = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
            commits = revisions.single(git, text.splitlines())
        elif arguments["REVISION"]:
            commits = revisions.history(git, arguments["REVISION"])
        elif arguments["--commit"] is not None:
            commits = revisions.commit_or_range(git, arguments["--commit"])
        else:
            commits = revisions.of_current_branch(git)
        reader = DiffReader(git, self.settings.patterns)
        self.top, self.diffs = git.top, reader.read(commits)
        self.passed_over = reader.passed_over()
        self.printer = output.Printer(arguments, paged=not self.format)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        indexing = Indexing(self.selection.checkout, self.settings.patterns)
        sessions = self.selection.sessions(indexing) if self.diffs else []
        commits = links.link(self.diffs, sessions, indexing, self.top)
        if self.passed_over:
            output.warn(self.passed_over)
        if self.format:
            lines = self._document(list(commits), sessions)
            sys.stdout.writelines(line + "\n" for line in lines)
        elif self.diffs:
            self.printer.rows(COLUMNS.split(), self._rows(commits))
        else:
            self.printer.nothing("no commits")
        return self.selection.report()

    def _rows(self, commits: Iterable[LinkedCommit]) -> Iterator[tuple[output.Cell, ...]]:
        for revision, found, _ in commits:
            commit = revision.hash, times.to_second(times.normalise(revision.authored))
            subject = self.masker.text(revision.subject)
            for each in found:
                tests = None if each.tests == "unknown" else each.tests
                share = each.share and round(each.share, 2 if each.share > 0.01 else 4)
                yield *commit, mask_id(each.session), each.how, share, tests, subject
            if not found:
                yield *commit, None, None, None, None, subject

    def _document(self, commits: list[LinkedCommit], sessions: list[SessionInfo]) -> Iterable[str]:
        from wakeline.commits import moments

        found = [each for commit in commits for each in commit.links]
        calls = [call for each in found for call in (*each.edits, each.call) if call]
        details = moments.read(self.selection.archive, sessions, calls, self.masker)
        if self.format == "agent-trace":
            from wakeline.export import agent_trace

            return map(jsonl.encode, agent_trace.records(commits, sessions, details, self.masker))

        from wakeline.commits import work
        from wakeline.export import pull_request
        from wakeline.reports.prices import Prices
        from wakeline.rules.scorer import scoring_of

        chosen = self.selection
        only_own = chosen.archive.is_of_any_checkout
        scoring = scoring_of(chosen.checkout, self.settings, only_own=only_own)
        prices = Prices.load(chosen.cache_folder)
        reports = work.reports(
            chosen.archive, sessions, commits, details, scoring, self.masker, prices
        )
        return pull_request.report(commits, reports, self.masker)


main = TraceCommits.main
