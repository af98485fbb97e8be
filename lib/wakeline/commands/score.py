"""score(1)."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from wakeline.base import checkout, paths, worktrees
from wakeline.base.errors import UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.history.scan import SessionInfo
from wakeline.io import output
from wakeline.io.settings import SettingsFile
from wakeline.rules import waivers
from wakeline.rules.packed_scorecard import PackedScorecard, PackedScoring
from wakeline.rules.rows import Row, Scorecard
from wakeline.rules.scorer import Scoring
from wakeline.rules.settings import Settings
from wakeline.trace import telemetry
from wakeline.trace.masking import Masker

if TYPE_CHECKING:
    from wakeline.commands.score_settings import Explain, Init
    from wakeline.io.destination import Destination
    from wakeline.rules.check_runner import CheckRunner

USAGE = f"""Judge the last session, another, or those in logs and traces.

Usage: score [options] [--root DIR]... [--] [FILE...]

Options:
  --explain RULE      Say what a rule means, and what it matches in every chosen session.
  --init              Write a first .wakeline.toml from the commands that sessions ran.
  --all               Every chosen session, not only the last.
  --summary           One row for each session.
  --settings FILE     Judge by this settings or scenario file, not by the checkout's.
  --checks            Run the checks in the settings.
  --save              Also write each scorecard to reports/evals/.
  --junit FILE        Also write JUnit XML to FILE.
  --wide              Add each rule's number of occasions. A terminal then gets every row.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session:id layer? check verdict:verdict value detail:prose"
SUMMARY = "session:id verdict:verdict failed warned skipped"
BAD_VERDICT = 2
_ABOUT_SCORECARDS = ("--summary", "--checks", "--save", "--junit", "--wide")
_EXCLUDED_BY = {
    "--explain": _ABOUT_SCORECARDS,
    "--init": (*_ABOUT_SCORECARDS, "--explain", "--settings", "--any-checkout"),
}


class Score(Command):
    name = "score"
    usage = USAGE
    usage_status = 1

    def __init__(self, arguments: Arguments) -> None:
        _refuse_conflicts(arguments)
        self.every, self.summary = arguments["--all"], arguments["--summary"]
        self.is_wide: bool = arguments["--wide"]
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)
        root = self.selection.checkout
        named: str | None = arguments["--settings"]
        settings = Settings() if arguments["--init"] else _read_settings(named, root)
        self.checks, self.waivers = settings.checks, settings.waivers
        recording = telemetry.load(root)
        masker = Masker(recording) if recording.patterns or not recording.text else None
        reads_rows = any(arguments[option] for option in ("--checks", "--save", "--junit"))
        only_own = named is None and self.selection.archive.is_of_any_checkout
        scoring = Scoring(settings, root, masker, only_own=only_own)
        self.other_job = _other_job(arguments, scoring, recording)
        self.scoring = PackedScoring(
            scoring, summary_only=self.summary and not reads_rows, own_secrets=recording.patterns
        )
        self.runner = self.saved_in = None
        if arguments["--checks"] or arguments["--save"]:
            self.root = checkout.find_root(arguments["-C"] or ".")
        if arguments["--save"]:
            from wakeline.rules import scorecard_files

            self.saved_in = scorecard_files.prepare_folder(self.root)
        report: str | None = arguments["--junit"]
        self.junit = None if report is None else _open_report(report, self.selection.files)
        if arguments["--checks"] and self.checks:
            from wakeline.rules import check_runner

            self.runner = check_runner.CheckRunner(self.checks, self.root, masker)
        elif arguments["--checks"]:
            output.warn(f"--checks: {named or checkout.SETTINGS_FILE} has no [[check]]")

    def needs(self) -> Needs:
        return self.selection.needs | Needs(write=filter(None, [self.saved_in]))

    def run(self) -> int:
        if self.other_job:
            return self.other_job.run(self.selection, self.printer)
        chosen = self.selection.last_or_all(self.scoring, every=self.every)
        sessions = [each._replace(result=PackedScorecard(*each.result)) for each in chosen]
        if self.runner:
            self._add_checks(sessions, self.runner)
        failed = any(session.result.summary.failed for session in sessions)
        self.status = self.selection.report() or (BAD_VERDICT if failed else 0)
        if self.saved_in or self.junit:
            self._write(sessions)
        if self.summary:
            summaries = ((session.id, *session.result.summary) for session in sessions)
            self.printer.rows(SUMMARY.split(), summaries, findings_first=True)
        else:
            self._print_rows(sessions)
        return self.status

    def _print_rows(self, sessions: Sequence[SessionInfo]) -> None:
        columns = COLUMNS.split()
        if len(sessions) == 1:
            columns[0] += "?"
        is_terminal = self.printer.form == "terminal"
        if self.is_wide or not is_terminal:
            rows = _rows(sessions, local_times=is_terminal)
            self.printer.rows(columns, rows, ["occasions"], findings_first=True)
            return

        from wakeline.reports.findings import FindingsView

        view = FindingsView(map(_card, sessions))
        if view.findings:
            rows = (_cells(session, row, local_times=True) for session, row in view.findings)
            self.printer.rows(columns, rows, findings_first=True, footer=[view.last_line()])
        else:
            self.printer.lines([view.last_line()])

    def _add_checks(self, sessions: list[SessionInfo], runner: CheckRunner) -> None:
        """Checks see the checkout as it is now, so they count for its latest session alone."""
        is_named = bool(self.selection.scope.checkout or self.selection.files)
        own = [s for s in sessions if is_named or (s.cwd and paths.leads_inside(s.cwd, self.root))]
        linked = self.selection.worktrees
        own = [s for s in own if not (s.cwd and worktrees.root_holding(s.cwd, self.root) in linked)]
        latest = max(reversed(own), key=lambda session: session.end or "", default=None)
        results = runner.rows() if latest else []
        reason = "not run: the checkout shows the state that another session left"
        stale = [Row("state", check.name, "skipped", None, reason) for check in self.checks]
        for place, session in enumerate(sessions):
            card = _card(session).with_rows(results if session is latest else stale)
            card = waivers.applied(card, self.waivers)
            sessions[place] = session._replace(result=PackedScorecard.of(card))

    def _write(self, sessions: Sequence[SessionInfo]) -> None:
        from wakeline.rules import scorecard_files

        if self.saved_in:
            for card in map(_card, sessions):
                scorecard_files.save(card, self.saved_in)
        if self.junit:
            self.junit.write(scorecard_files.junit_pieces(lambda: map(_card, sessions)))


def _refuse_conflicts(arguments: Arguments) -> None:
    given = {option for option, value in arguments.items() if value not in (None, False)}
    for option, excluded in _EXCLUDED_BY.items():
        if option in given and (others := given.intersection(excluded)):
            raise UsageError(f"{option} and {min(others)} exclude each other")


def _other_job(
    arguments: Arguments, scoring: Scoring, recording: telemetry.Settings
) -> Explain | Init | None:
    """What is asked for in place of scorecards."""
    if arguments["--explain"] is None and not arguments["--init"]:
        return None

    from wakeline.commands.score_settings import Explain, Init

    if arguments["--init"]:
        return Init(checkout.find_root(arguments["-C"] or "."), Masker(recording))
    return Explain(arguments["--explain"], scoring, Masker(recording))


def _read_settings(path: str | None, root: str | None) -> Settings:
    if path is None:
        return SettingsFile.of_checkout(root).convert(Settings)
    if not path:
        raise UsageError("--settings needs the name of a file")
    file = SettingsFile.read(path)
    if "turns" not in file.values:
        return file.convert(Settings)

    from wakeline.bench import scenario

    return scenario.load(path).settings


def _open_report(path: str, inputs: Sequence[str]) -> Destination:
    from wakeline.io.destination import Destination

    if not path:
        raise UsageError("--junit needs the name of a file")
    if os.path.realpath(path) in map(os.path.realpath, inputs) or path.endswith(".jsonl"):
        raise UsageError(f"--junit {path}: that would overwrite a log")
    return Destination.of_report(path)


def _card(session: SessionInfo) -> Scorecard:
    packed: PackedScorecard = session.result
    return packed.unpack(session.id)


def _rows(
    sessions: Sequence[SessionInfo], *, local_times: bool
) -> Iterator[tuple[output.Cell, ...]]:
    for card in map(_card, sessions):
        for row in (*card.rows, card.total()):
            yield _cells(card.session, row, local_times=local_times)


def _cells(session: str, row: Row, *, local_times: bool) -> tuple[output.Cell, ...]:
    detail = _in_local_time(row) if local_times else row.detail
    return session, row.layer, row.check, row.verdict, row.value, detail, row.occasions


def _in_local_time(row: Row) -> str:
    from wakeline.io import readable

    return readable.with_local_times(row.detail, (place.ts for place in row.places))


main = Score.main
