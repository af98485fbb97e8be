"""Groups of logs that are read together, and the means to group items by their shared keys."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from wakeline.harnesses.logs import Log

T = TypeVar("T")

_MOST_KEYS_IN_ONE_SET, _KEYS_IN_A_BUCKET = 100_000, 5_000


class Group(NamedTuple):
    """Logs that are read together. Most groups are one log that needs no join."""

    logs: tuple[Log, ...]
    needs_join: bool = False
    has_copies: bool = True
    """Whether a harness's own log in it may repeat events."""
    most_sessions_in_a_log: int = 1


def repeated(keys: array[int]) -> set[int]:
    """Many keys are divided into buckets first, since one set of them all is slow and large."""
    buckets = [keys]
    if len(keys) > _MOST_KEYS_IN_ONE_SET:
        count = len(keys) // _KEYS_IN_A_BUCKET
        buckets = [array("Q") for _ in range(count)]
        for key in keys:
            buckets[key % count].append(key)
    repeats = (Counter(bucket) for bucket in buckets if len(set(bucket)) < len(bucket))
    return {key for counts in repeats for key, times in counts.items() if times > 1}


def connected(keys_of: Mapping[T, Iterable[Hashable]]) -> list[list[T]]:
    """Group the items that a chain of shared keys connects (union-find)."""
    parents = {item: item for item in keys_of}

    def root(item: T) -> T:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    first_with: dict[Hashable, T] = {}
    for item, keys in keys_of.items():
        for other in {first_with.setdefault(key, item) for key in keys}:
            parents[root(other)] = item
    groups: dict[T, list[T]] = {}
    for item in keys_of:
        groups.setdefault(root(item), []).append(item)
    return list(groups.values())
