"""Count the events of a very long session that are alike, where nearly all are like no other."""

from __future__ import annotations

from array import array

from wakeline.digests import DigestTable

_FIRST_SIZE = 64


class Occurrences:
    """Only what is repeated gets a count, which halves the memory."""

    def __init__(self) -> None:
        self._repeats = DigestTable()
        self._allot(_FIRST_SIZE)

    def count(self, digest: int) -> int:
        """How often this `hash` value has been counted, now included."""
        seen, key = self._seen, digest or 1  # 0 marks a free slot.
        slot = key % len(seen)
        while found := seen[slot]:
            if found == key:
                return 1 + self._repeats.count(key)
            slot -= 1  # Below 0, an index goes on from the end.
        seen[slot] = key
        self._room -= 1
        if not self._room:
            self._allot(2 * len(seen))
            for key in filter(None, seen):
                self.count(key)
        return 1

    def _allot(self, size: int) -> None:
        self._seen = array("q", [0]) * size
        self._room = size * 2 // 3
