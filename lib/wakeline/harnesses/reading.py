"""What the readers of event and message logs have in common."""

from __future__ import annotations

from typing import Any, TypeVar

from wakeline.events import known
from wakeline.harnesses.scanning import FAILURES, Scanner

T = TypeVar("T")


def scan(scanner: Scanner[T], text: bytes) -> T | None:
    """The record in a text; None if it is damaged."""
    try:
        return scanner.decode(text)
    except FAILURES:
        return scanner.repair(text)


def split_input(
    whole_input: int | None, cache_write: int | None, cache_read: int | None, output: int | None
) -> dict[str, Any]:
    """The token attributes, from a vendor whose input count includes the cache."""
    cached = (cache_write or 0) + (cache_read or 0)
    fresh = None if whole_input is None else max(whole_input - cached, 0)
    return known(input=fresh, cache_write=cache_write, cache_read=cache_read, output=output)
