"""Take the indented document of earlier versions apart, one message at a time.

So a large one need not be held whole, and one that is damaged or cut off loses only a message.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

_LIST_START = b'"messages": ['


def indent_of(lines: Iterable[bytes]) -> bytes | None:
    """The step of a document's indentation; None for JSON lines."""
    filled = filter(bytes.strip, lines)
    first, second = next(filled, b""), next(filled, b"")
    if first.strip() != b"{" or second.startswith(b"{"):
        return None
    return second[: len(second) - len(second.lstrip())]


def frame(lines: Iterable[bytes], indent: bytes) -> bytes:
    """The document without the messages that `messages` gives."""
    kept = []
    is_listed = False
    for line, is_listed in _marked(lines, indent):
        if not is_listed:
            kept.append(line)
    return b"".join(kept) + (b"]}" if is_listed else b"")


def messages(lines: Iterable[bytes], indent: bytes) -> Iterator[bytes]:
    opening = indent * 2 + b"{"
    message: list[bytes] = []
    for line, is_listed in _marked(lines, indent):
        if message and (not is_listed or line.startswith(opening)):
            yield b"".join(message).rstrip(b", \t\r\n")
            message = []
        if is_listed:
            message.append(line)
    yield b"".join(message)


def _marked(lines: Iterable[bytes], indent: bytes) -> Iterator[tuple[bytes, bool]]:
    """Each line, and whether it is inside the list of messages."""
    start, end = indent + _LIST_START, indent + b"]"
    is_listed = False
    for line in lines:
        is_listed = is_listed and not line.startswith(end)
        yield line, is_listed
        is_listed = is_listed or (bool(indent) and line.rstrip() == start)
