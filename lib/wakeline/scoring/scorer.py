"""Score sessions. `score`, `trace-bench` and `trace-export` all judge through this."""

from __future__ import annotations

from typing import NamedTuple

from wakeline import config
from wakeline.events import Event
from wakeline.harnesses.logs import Detail
from wakeline.history.coverage import Coverage
from wakeline.scoring import signals
from wakeline.scoring.rows import Scorecard


class Scoring(NamedTuple):
    """The analysis whose result is a `Scorecard`."""

    checkout: str | None
    thresholds: dict[str, signals.Threshold]
    detail: Detail = Detail.EVERYTHING
    cache_key: str | None = None

    @classmethod
    def from_settings(cls, settings: config.Table, checkout: str | None) -> Scoring:
        """`checkout` is where the sessions worked; if None, each one's own directory."""
        settings.allow_only(("signals",))
        return cls(checkout, signals.read_thresholds(settings.table("signals")))

    def begin(self, session: str) -> Scorer:
        return Scorer(session, self)


class Scorer:
    def __init__(self, session: str, scoring: Scoring) -> None:
        self._session = session
        self._coverage = Coverage()
        self._signals = signals.Signals(scoring.thresholds)

    def see(self, event: Event) -> None:
        self._coverage.see(event)
        self._signals.see(event)

    def result(self) -> Scorecard:
        return Scorecard(self._session, self._signals.rows(self._coverage))
