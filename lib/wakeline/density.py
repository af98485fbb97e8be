"""Refuse JSON that would take thirty times its size to decode, such as a list of empty objects."""

from __future__ import annotations

MAX_CONTAINERS = 1_000_000
MAX_VALUES = 4_000_000
_PIECE = 1 << 18


def excess(text: bytes) -> str | None:
    """The limit that a JSON text passes, if any. It takes linear time and next to no memory."""
    if len(text) <= 2 * MAX_CONTAINERS:
        return None
    containers = commas = quotes = 0
    escape = b""
    for start in range(0, len(text), _PIECE):
        piece = (escape + text[start : start + _PIECE]).replace(b"\\\\", b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.replace(b'\\"', b"").split(b'"')
        outside_strings = b"".join(parts[quotes % 2 :: 2])
        quotes += len(parts) - 1
        containers += outside_strings.count(b"{") + outside_strings.count(b"[")
        commas += outside_strings.count(b",")
        if containers > MAX_CONTAINERS:
            return f"more than {MAX_CONTAINERS:,} objects and arrays"
        if commas >= MAX_VALUES:
            return f"more than {MAX_VALUES:,} values"
    return None
