"""Read and write JSON lines, whatever is in them."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from typing import Any

import ujson

from wakeline import textfiles
from wakeline.errors import describe
from wakeline.textfiles import Unreadable

MAX_DAMAGED_LINES = 100_000
_UNREAD = "not read: "
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x7f-\x9f\u2028\u2029]")


class Problems(dict[str, str]):
    """What was wrong with the input: one message for each path."""

    def unread(self, path: str, cause: BaseException | str) -> None:
        reason = cause if isinstance(cause, str) else describe(cause)
        if isinstance(cause, PermissionError) and os.path.islink(path):
            reason += f" (a link to {os.path.realpath(path)}, outside what this command may read)"
        self[path] = _UNREAD + reason

    def damaged(self, path: str, lines: int, overlong: int = 0) -> None:
        if lines:
            cause = f" ({overlong} longer than {textfiles.MAX_LINE >> 20} MiB)" if overlong else ""
            self[path] = f"skipped {lines} damaged line{'s' if lines > 1 else ''}{cause}"


class Lines:
    """The lines of one file, for a reader that says which of them it had to `skip`.

    A file that cannot be opened, or breaks off, ends the iteration and goes to `problems`.
    """

    def __init__(self, path: str, problems: Problems) -> None:
        self.path = path
        self._problems = problems
        self._skipped = self._overlong = 0
        self._failure: BaseException | None = None

    def __iter__(self) -> Iterator[bytes]:
        for block in self.blocks():
            yield from io.BytesIO(block)

    def blocks(self) -> Iterator[bytes]:
        """Runs of whole lines, each with its newline, for a reader that would not copy them."""
        try:
            for block in textfiles.blocks(self.path):
                self._overlong += block is textfiles.OVERLONG
                yield block
                if self._skipped >= MAX_DAMAGED_LINES:
                    raise Unreadable(f"gave up after {MAX_DAMAGED_LINES} damaged lines")
        except (OSError, Unreadable) as error:
            self._failure = error
            self._report()

    def skip(self, line: bytes = b"?") -> None:
        """Count a line as damaged, unless it is blank."""
        if line and not line.isspace():
            self._skipped += 1
            self._report()

    def records(self) -> Iterator[dict[str, Any]]:
        """The lines that hold a JSON object."""
        for line in self:
            if (record := decode_object(line)) is not None:
                yield record
            else:
                self.skip(line)

    def _report(self) -> None:
        if self._failure is not None:
            self._problems.unread(self.path, self._failure)
        else:
            self._problems.damaged(self.path, self._skipped, self._overlong)


def is_unread(problem: str) -> bool:
    return problem.startswith(_UNREAD)


def read_document(path: str, problems: Problems) -> Any:
    """A file that is one JSON value; None, and a problem, if it is not."""
    try:
        return decode(textfiles.read_bytes(path))
    except (OSError, Unreadable) as error:
        problems.unread(path, error)
    except ValueError as error:
        problems.unread(path, f"not JSON: {error}")
    return None


def decode(text: bytes) -> Any:
    """One JSON value. A stray byte costs one character, not the record. Raises ValueError."""
    try:
        return ujson.loads(text)
    except ValueError:
        if text.isascii():
            raise
        # Files that were joined with cat can have a byte order mark on any line.
        return ujson.loads(text.decode("utf-8-sig", "replace"))


def decode_object(text: bytes) -> dict[str, Any] | None:
    # Decoding takes several times a line's size, which one that was cut off is not worth.
    if text[-16:].rstrip()[-1:] not in (b"}", b""):
        return None
    try:
        value = decode(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def encode(value: object) -> str:
    """One line of JSON that is valid UTF-8 and safe to show on a terminal."""
    try:
        text = ujson.dumps(value, ensure_ascii=False, escape_forward_slashes=False, allow_nan=False)
    except OverflowError:
        return encode(_without_infinities(value))
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", _SURROGATE.sub("\ufffd", text))


def _without_infinities(value: object, depth: int = 0) -> object:
    if isinstance(value, float):
        return value if value - value == 0 else None
    if depth > 200:
        return None
    if isinstance(value, dict):
        return {key: _without_infinities(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_infinities(item, depth + 1) for item in value]
    return value
