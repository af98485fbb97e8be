"""What is noted of each event of a log, to tell its copies by: a few dozen bytes."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from math import inf
from struct import Struct
from typing import Any, NamedTuple

from wakeline.digests import DigestTable
from wakeline.events import TOKEN_COUNTS, Event
from wakeline.history.span import time_of

_FIGURES = (*TOKEN_COUNTS, "partial")
_UNSTATED = -1


class Mark(NamedTuple):
    """As much of an event as it takes to tell whether it is a copy."""

    place: int
    identity: int
    time: float
    request: int
    """The identity of the request that it is, or is a part of; else 0."""


_PACKED_MARK = Struct("=iqdq")


class Part:
    """What one log holds of one session."""

    def __init__(self, rank: int, session: str) -> None:
        self.rank = rank
        self.session = session
        self.source: tuple[int, Event] | None = None
        self.declarations: list[tuple[int, Event]] = []
        self.revisable: DigestTable | None = None
        """The number of each event's mark, once an import has run again and may revise some."""
        self._marks = bytearray()

    def declare(self, place: int, declaration: Event) -> None:
        if self._marks and self.revisable is None:
            self.revisable = DigestTable()
            for number, mark in enumerate(self):
                self.revisable.put(mark.identity, number)
        self.source = self.source or (place, declaration)
        self.declarations.append((place, declaration))

    def __len__(self) -> int:
        return len(self._marks) // _PACKED_MARK.size

    def __getitem__(self, number: int) -> Mark:
        return Mark(*_PACKED_MARK.unpack_from(self._marks, number * _PACKED_MARK.size))

    def __iter__(self) -> Iterator[Mark]:
        return map(Mark._make, _PACKED_MARK.iter_unpack(self._marks))

    def append(self, mark: Mark) -> None:
        self._marks += _PACKED_MARK.pack(*mark)

    def age(self) -> array[float]:
        """Sorts a session before its copies: it began earlier, or went on from them earlier."""
        times = array("d", (mark.time for mark in self if mark.identity == mark.request))
        opening = self.source[1].ts if self.source else None
        times.insert(0, time_of(opening) if opening else times[0] if times else inf)
        return times


class Requests:
    """The fullest figures of each request, and the session that its copies say made it."""

    def __init__(self) -> None:
        self.origins: dict[int, str] = {}
        self.disputed: set[int] = set()
        self._starts = DigestTable()
        self._figures = array("q")

    def see(self, request: int, attrs: dict[str, Any]) -> None:
        if "origin_session" in attrs:
            self.origins[request] = attrs["origin_session"]
        figures = array("q", [attrs.get(key, _UNSTATED) for key in _FIGURES])
        start = self._starts.setdefault(request, len(self._figures))
        best = self._figures[start : start + len(figures)]
        if best and best != figures:
            self.disputed.add(request)
            figures = max(best, figures, key=_fullness)
        self._figures[start : start + len(figures)] = figures

    def fullest(self, request: int) -> dict[str, Any]:
        start = self._starts.get(request)
        *counts, partial = self._figures[start : start + len(_FIGURES)]
        stated = [None if count == _UNSTATED else count for count in counts]
        return dict(zip(_FIGURES, (*stated, partial > 0 or None), strict=True))


def _fullness(figures: array[int]) -> tuple[int, bool]:
    """A copy may be zeroed, or made while the response was still streaming."""
    *counts, partial = figures
    return sum(max(count, 0) for count in counts), partial <= 0
