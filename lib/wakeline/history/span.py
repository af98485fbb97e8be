"""The stretch of time that a source watched."""

from __future__ import annotations

from math import inf

from wakeline import times

# Two sources stamp the same moment this far apart: a hook has to start, a log to be written.
SLACK_S = 2.0


def time_of(ts: str | None) -> float | None:
    return times.epoch(ts) if ts else None


class Span:
    def __init__(self) -> None:
        self.start, self.end = inf, -inf

    def add(self, time: float | None) -> None:
        if time is not None:
            self.start, self.end = min(self.start, time), max(self.end, time)

    def may_hold(self, time: float | None) -> bool:
        if time is None or self.start > self.end:
            return True
        return self.start - SLACK_S <= time <= self.end + SLACK_S

    def overlaps(self, other: Span) -> bool:
        return self.start <= other.end and other.start <= self.end
