"""Decode JSON into structs. A field of the wrong type is dropped, and its record is kept."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection
from typing import Annotated, Any, Generic, TypeVar

from wakeline.io import jsonl

# msgspec prefers this backport where it is installed. It needs none on the Pythons that Wakeline
# supports, and importing it takes a tenth of a short run.
if _hides_backport := "typing_extensions" not in sys.modules:
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
try:
    import msgspec
    from msgspec import Meta, Raw, Struct, ValidationError, convert, defstruct, field, to_builtins
finally:
    if _hides_backport:
        del sys.modules["typing_extensions"]

__all__ = [
    "DECODE_ERRORS",
    "MAX_COUNT",
    "Count",
    "Meta",
    "Raw",
    "RecordDecoder",
    "Struct",
    "ValidationError",
    "convert",
    "decode_lenient",
    "defstruct",
    "encode_sorted",
    "field",
    "has_type",
    "split_objects",
    "to_builtins",
]

T = TypeVar("T")
MAX_COUNT = 10**15
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]

DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_MAX_INVALID_FIELDS = 100
_MAX_OBJECTS_PER_LINE = 1000

encode_sorted = msgspec.json.Encoder(order="sorted").encode


class RecordDecoder(Generic[T]):
    """Decodes lines into structs. Call `repair` when `decode` raises one of DECODE_ERRORS."""

    def __init__(self, record_type: type[T], essential: Collection[str] = ()) -> None:
        """A record counts as damaged if a field named in `essential` has the wrong type."""
        self.decode = msgspec.json.Decoder(record_type, strict=False).decode
        self._essential = essential

    def scan(self, text: bytes | Raw) -> T | None:
        """Decode a record, and repair it if necessary. None if it is damaged."""
        try:
            return self.decode(text)
        except DECODE_ERRORS:
            return self.repair(bytes(text))

    def repair(self, line: bytes) -> T | None:
        """Decode a record without its fields of the wrong type. None if it is damaged."""
        record = jsonl.decode_object(line)
        for _ in range(_MAX_INVALID_FIELDS if record is not None else 0):
            try:
                # Write NaN as [], since null is a valid count and would hide the damage.
                return self.decode(jsonl.encode(record, not_finite=[]))
            except ValidationError as error:
                # The message ends with the path, as in "... - at `$.message.content[0]`".
                path = re.findall(r"\w+", str(error).rpartition("`$")[2])
                if not path or path[-1] in self._essential or not _remove(record, path):
                    break
            except DECODE_ERRORS:
                break
        return None


def decode_lenient(raw: Raw) -> Any:
    """The value of a field that was left undecoded; None if it is absent."""
    try:
        return msgspec.json.decode(raw) if raw else None
    except DECODE_ERRORS:
        try:
            return jsonl.decode(bytes(raw))
        except ValueError:
            return None


def has_type(value: object, expected: type) -> bool:
    try:
        convert(value, expected)
    except (ValidationError, UnicodeEncodeError):
        return False
    return True


class _Object(Struct, gc=False):
    pass


def split_objects(line: bytes) -> list[bytes]:
    """Split a line of several JSON objects, as `cat` makes of files without a final newline."""
    try:
        if (
            b"}{" in line
            and 1 < len(msgspec.json.Decoder(_Object).decode_lines(line)) <= _MAX_OBJECTS_PER_LINE
        ):
            return list(map(bytes, msgspec.json.Decoder(Raw).decode_lines(line)))
    except DECODE_ERRORS:
        pass
    return []


def _remove(container: Any, path: list[str]) -> bool:
    *steps, last = (int(step) if step.isdecimal() else step for step in path)
    try:
        for step in steps:
            container = container[step]
        del container[last]
    except (LookupError, TypeError):
        return False
    return True
