"""Score sessions. `score`, `trace-bench` and `trace-export` all judge through this."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from wakeline import config
from wakeline.events import Event
from wakeline.harnesses.logs import Detail
from wakeline.history.coverage import Coverage
from wakeline.scoring import checks, gates, signals
from wakeline.scoring.rows import Row, Scorecard

KEYS = ("signals", "rules", "budget", "gate", "rule", "check")


class Scoring(NamedTuple):
    """The analysis whose result is a `Scorecard`."""

    checkout: str | None
    thresholds: dict[str, signals.Threshold]
    gates: list[gates.Gate]
    checks: list[checks.Check]
    detail: Detail = Detail.EVERYTHING
    cache_key: str | None = None

    @classmethod
    def from_settings(
        cls, settings: config.Table, checkout: str | None, *, other_keys: Collection[str] = ()
    ) -> Scoring:
        """`checkout` is where the sessions worked; if None, each one's own directory.

        `other_keys` are the caller's own, in a file such as a scenario that holds more.
        """
        settings.allow_only((*KEYS, *other_keys))
        return cls(
            checkout,
            signals.read_thresholds(settings.table("signals")),
            gates.load(settings),
            list(map(checks.read, settings.tables("check"))),
        )

    def begin(self, session: str) -> Scorer:
        return Scorer(session, self)


class Scorer:
    def __init__(self, session: str, scoring: Scoring) -> None:
        self._session = session
        self._checks = scoring.checks
        self._coverage = Coverage()
        self._signals = signals.Signals(scoring.thresholds)

    def see(self, event: Event) -> None:
        self._coverage.see(event)
        self._signals.see(event)

    def result(self) -> Scorecard:
        unrun = [
            Row("state", each.name, "skipped", None, "needs --checks") for each in self._checks
        ]
        return Scorecard(self._session, [*unrun, *self._signals.rows(self._coverage)])
