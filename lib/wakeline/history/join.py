"""Make one account out of logs that overlap, so that everything in them counts once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from wakeline.events import Event
from wakeline.history.copies import without_copies


def join(readings: Sequence[Iterable[Event]]) -> Iterable[Event]:
    """The joined events by time. Each reading can start over, and earlier ones are preferred."""
    return without_copies(readings)
