"""Pair what belongs together but shares no id."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from wakeline.history.span import NO_TIME

# Stored texts are cut, the shortest of them to a hundred characters.
_OPENING = 24


def opening(attrs: dict[str, Any]) -> int | None:
    """What the copies of a text have in common, however each was cut."""
    words = attrs.get("text", "")[: 8 * _OPENING].split()
    return hash("".join(words)[:_OPENING]) if words else None


def file_names(attrs: dict[str, Any]) -> tuple[str, ...]:
    """One source may give a path in full where another has it as the model wrote it."""
    return tuple(path.replace("\\", "/").rpartition("/")[2] for path in attrs.get("paths", ()))


class Candidates:
    """Items of one source, each given as its key, its number and its time."""

    def __init__(self, items: Iterable[tuple[int, int, float]]) -> None:
        self.keys, self.numbers, self.times = array("q"), array("i"), array("d")
        for key, number, time in items:
            self.keys.append(key)
            self.numbers.append(number)
            self.times.append(time)

    def by_key(self) -> Iterator[tuple[int, Iterator[int]]]:
        key_of = self.keys.__getitem__
        return groupby(array("i", sorted(range(len(self.keys)), key=key_of)), key_of)


def pairs(ours: Candidates, theirs: Candidates) -> Iterator[tuple[int, int]]:
    """The numbers of items with the same key, paired in order."""
    their_groups = theirs.by_key()
    their_group = next(their_groups, None)
    for key, our_group in ours.by_key():
        while their_group and their_group[0] < key:
            their_group = next(their_groups, None)
        if their_group and their_group[0] == key:
            left, right = list(our_group), list(their_group[1])
            if len(left) < len(right):
                right = _nearest(right, theirs.times, [ours.times[each] for each in left])
            elif len(left) > len(right):
                left = _nearest(left, ours.times, [theirs.times[each] for each in right])
            for one, other in zip(left, right, strict=True):
                yield ours.numbers[one], theirs.numbers[other]


def _nearest(items: list[int], times: Sequence[float], moments: list[float]) -> list[int]:
    """One item for each moment, in order. The times tell which items are left over."""
    chosen = []
    place = 0
    for number, moment in enumerate(moments):
        last_possible = len(items) - len(moments) + number
        while place < last_possible and _is_nearer(
            times[items[place + 1]], times[items[place]], moment
        ):
            place += 1
        chosen.append(items[place])
        place += 1
    return chosen


def _is_nearer(later: float, earlier: float, moment: float) -> bool:
    if NO_TIME in (later, earlier, moment):
        return False
    return later < moment or abs(later - moment) < abs(earlier - moment)
