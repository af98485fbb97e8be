"""A checksum that is the same in every process, which `hash` is not."""

from __future__ import annotations

import marshal
from collections import defaultdict
from typing import Any
from zlib import adler32, crc32

# The last version of marshal that gives equal values equal bytes.
_CANONICAL = 2
_BUCKETS = 8192


def checksum(value: Any) -> int:
    """64 bits for a value of built-in types."""
    return checksum_of_bytes(marshal.dumps(value, _CANONICAL))


def checksum_of_bytes(data: bytes) -> int:
    return adler32(data) << 32 | crc32(data)


def short_checksum(value: Any) -> int:
    """60 bits, for which Python needs a third less memory."""
    return checksum(value) >> 4


class SeenValues:
    """Remembers values by their checksums, in a tenth of the memory that a set of those takes."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytes] = defaultdict(bytes)

    def is_new(self, value: Any) -> bool:
        """True the first time for each value."""
        number = checksum(value)
        bucket, key = number % _BUCKETS, number.to_bytes(8)
        if key in self._buckets[bucket]:
            return False
        self._buckets[bucket] += key
        return True
