"""Pair what belongs together but shares no id."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Protocol, TypeVar

from wakeline.events import Event, subject
from wakeline.history.streams import amended

# Stored texts are cut, the shortest of them to a hundred characters.
_OPENING = 24


class Timed(Protocol):
    time: float | None


T = TypeVar("T", bound=Timed)


def opening(attrs: dict[str, Any]) -> int | None:
    """What the copies of a text have in common, however each was cut."""
    words = attrs.get("text", "")[: 8 * _OPENING].split()
    return hash("".join(words)[:_OPENING]) if words else None


def file_names(attrs: dict[str, Any]) -> tuple[str, ...]:
    """One source may give a path in full where another has it as the model wrote it."""
    return tuple(path.replace("\\", "/").rpartition("/")[2] for path in attrs.get("paths", ()))


def with_call_ids(events: Iterable[Event]) -> Iterator[Event]:
    """The events, with a made-up id for each call that has none.

    A result belongs to the latest call like it, since an earlier one that is still open was
    most likely refused.
    """
    made: Counter[str] = Counter()
    waiting: defaultdict[Hashable, list[str]] = defaultdict(list)
    for event in events:
        attrs = event.attrs
        if event.name in ("tool.pre", "tool.post") and "call_id" not in attrs:
            what = attrs.get("fingerprint") or subject(attrs)
            alike = waiting[hash((event.session, attrs.get("agent_id"), what))]
            if event.name == "tool.pre" or not alike:
                made[event.session] += 1
                alike.append(f"{event.via}-{made[event.session]}")
            call = alike[-1] if event.name == "tool.pre" else alike.pop()
            event = amended(event, {"call_id": call})
        yield event


def pairs(
    ours: Iterable[T], theirs: Iterable[T], key: Callable[[T], Hashable | None]
) -> Iterator[tuple[T, T]]:
    """Items of two sources with the same key, other than None, paired in order."""
    sides: tuple[defaultdict[Hashable, list[T]], ...] = defaultdict(list), defaultdict(list)
    for side, items in zip(sides, (ours, theirs), strict=True):
        for item in items:
            if (name := key(item)) is not None:
                side[name].append(item)
    left, right = sides
    return chain.from_iterable(_aligned(left[name], right[name]) for name in left if name in right)


def _aligned(left: Sequence[T], right: Sequence[T]) -> Iterator[tuple[T, T]]:
    """Where one source has more of a kind than the other, the times tell which are left over."""
    if len(left) > len(right):
        yield from ((one, other) for other, one in _aligned(right, left))
        return
    place = 0
    for number, item in enumerate(left):
        last_possible = len(right) - len(left) + number
        while place < last_possible and _is_nearer(right[place + 1], right[place], item):
            place += 1
        yield item, right[place]
        place += 1


def _is_nearer(later: Timed, earlier: Timed, item: Timed) -> bool:
    if later.time is None or earlier.time is None or item.time is None:
        return False
    return later.time < item.time or abs(later.time - item.time) < abs(earlier.time - item.time)
