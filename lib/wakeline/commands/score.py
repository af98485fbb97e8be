"""score(1)."""

from __future__ import annotations

from collections.abc import Iterator

from wakeline import config, output
from wakeline.commands import selection
from wakeline.commands.command import Arguments, Command
from wakeline.sandbox import Needs
from wakeline.scoring.rows import Scorecard
from wakeline.scoring.scorer import Scoring

USAGE = f"""Judge the last session, another, or those in logs and traces.

Usage: score [options] [--root DIR]... [--] [FILE...]

Options:
  --all               Every chosen session, not only the last.
  --summary           One row for each session.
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
        settings = config.load_checkout(self.selection.checkout)
        self.scoring = Scoring.from_settings(settings, self.selection.scope.checkout)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        sessions = self.selection.last_or_all(self.scoring, every=self.every)
        cards: list[Scorecard] = [session.result for session in sessions]
        failed = any(card.verdict == "fail" for card in cards)
        self.status = self.selection.report() or (BAD_VERDICT if failed else 0)
        if self.summary:
            self.printer.rows(SUMMARY.split(), map(_summary, cards))
        else:
            self.printer.rows(COLUMNS.split(), (row for card in cards for row in _rows(card)))
        return self.status


def _rows(card: Scorecard) -> Iterator[tuple[output.Cell, ...]]:
    for row in (*card.rows, card.total()):
        yield card.session, row.layer, row.check, row.verdict, row.value, row.detail


def _summary(card: Scorecard) -> tuple[output.Cell, ...]:
    counts = (len(card.checks(verdict)) for verdict in ("fail", "warn", "skipped"))
    return (card.session, card.verdict, *counts)


main = Score.main
