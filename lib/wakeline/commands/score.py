"""score(1)."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from wakeline import checkout, config, output, paths, telemetry
from wakeline.commands import selection
from wakeline.commands.command import Arguments, Command
from wakeline.errors import UsageError
from wakeline.history.survey import Session
from wakeline.masking import Masker
from wakeline.sandbox import Needs
from wakeline.scoring.rows import Row, Scorecard
from wakeline.scoring.scorer import Scoring

USAGE = f"""Judge the last session, another, or those in logs and traces.

Usage: score [options] [--root DIR]... [--] [FILE...]

Options:
  --all               Every chosen session, not only the last.
  --summary           One row for each session.
  --settings FILE     Judge by this settings or scenario file, not by the checkout's.
  --checks            Run the checks in the settings.
  --save              Also write each scorecard to reports/evals/.
  --junit FILE        Also write JUnit XML to FILE.
{selection.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session layer check verdict value detail"
SUMMARY = "session verdict failed warned skipped"
BAD_VERDICT = 2


class Score(Command):
    name = "score"
    usage = USAGE
    usage_status = 1

    def __init__(self, arguments: Arguments) -> None:
        self.every, self.summary = arguments["--all"], arguments["--summary"]
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)
        root = self.selection.checkout
        named: str | None = arguments["--settings"]
        settings = config.load_checkout(root) if named is None else _named_settings(named)
        scoring = Scoring.from_settings(settings, self.selection.scope.checkout)
        recording = telemetry.load(root)
        masker = Masker(recording) if recording.patterns else None
        self.scoring = scoring._replace(here=root, masker=masker)
        self.runner = self.saved_in = None
        if arguments["--checks"] or arguments["--save"]:
            self.root = checkout.find_root(arguments["-C"] or ".")
        if arguments["--save"]:
            from wakeline.scoring import reports

            self.saved_in = reports.prepare_folder(self.root)
        self.junit: str | None = arguments["--junit"]
        if self.junit is not None:
            _prepare_report(self.junit, self.selection.files)
        if arguments["--checks"] and scoring.checks:
            from wakeline.scoring.runner import Runner

            self.runner = Runner(scoring.checks, self.root, masker)
        elif arguments["--checks"]:
            output.warn(f"--checks: {named or checkout.SETTINGS_FILE} has no [[check]]")

    def needs(self) -> Needs:
        return self.selection.needs | Needs(write=filter(None, [self.saved_in, self.junit]))

    def run(self) -> int:
        cards = self._checked(self.selection.last_or_all(self.scoring, every=self.every))
        failed = any(card.verdict == "fail" for card in cards)
        self.status = self.selection.report() or (BAD_VERDICT if failed else 0)
        if self.saved_in or self.junit:
            self._write(cards)
        if self.summary:
            self.printer.rows(SUMMARY.split(), map(_summary, cards))
        else:
            self.printer.rows(COLUMNS.split(), (row for card in cards for row in _rows(card)))
        return self.status

    def _checked(self, sessions: Sequence[Session]) -> list[Scorecard]:
        """Checks see the checkout as it is now, so they count for its latest session alone."""
        if self.runner is None:
            return [session.result for session in sessions]
        is_named = bool(self.selection.scope.checkout or self.selection.files)
        own = [s for s in sessions if is_named or (s.cwd and paths.leads_inside(s.cwd, self.root))]
        latest = max(reversed(own), key=lambda session: session.end or "", default=None)
        results = self.runner.rows() if latest else []
        reason = "not run: the checkout shows the state that another session left"
        stale = [Row("state", check.name, "skipped", None, reason) for check in self.scoring.checks]
        return [each.result.with_rows(results if each is latest else stale) for each in sessions]

    def _write(self, cards: Sequence[Scorecard]) -> None:
        from wakeline.scoring import reports

        if self.saved_in:
            for card in cards:
                reports.save(card, self.saved_in)
        if self.junit:
            with open(self.junit, "wb") as file:
                file.write(reports.junit(cards))


def _named_settings(path: str) -> config.Table:
    if not path:
        raise UsageError("--settings needs the name of a file")
    settings = config.load(path)
    if "turns" not in settings.values:
        return settings

    from wakeline.bench import scenario

    return scenario.load(path).rules


def _prepare_report(path: str, inputs: Sequence[str]) -> None:
    """The sandbox lets through only a file that exists. What it holds stays until the end."""
    if not path:
        raise UsageError("--junit needs the name of a file")
    if os.path.realpath(path) in map(os.path.realpath, inputs) or path.endswith(".jsonl"):
        raise UsageError(f"--junit {path}: that would overwrite a log")
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    open(path, "ab").close()


def _rows(card: Scorecard) -> Iterator[tuple[output.Cell, ...]]:
    for row in (*card.rows, card.total()):
        yield card.session, row.layer, row.check, row.verdict, row.value, row.detail


def _summary(card: Scorecard) -> tuple[output.Cell, ...]:
    counts = (len(card.checks(verdict)) for verdict in ("fail", "warn", "skipped"))
    return (card.session, card.verdict, *counts)


main = Score.main
