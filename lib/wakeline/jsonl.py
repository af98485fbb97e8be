"""Read and write JSON lines, however the file was saved and whatever is in it."""

from __future__ import annotations

import codecs
import errno
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

import ujson

from wakeline.errors import Failure, describe

MAX_LINE = 64 << 20
MAX_DAMAGED_LINES = 100_000
# A compressed file may unpack to this many bytes, plus so many times what was read of it.
UNPACKED_FLOOR, UNPACKED_RATIO = 256 << 20, 200
COMPRESSED_SUFFIXES = (".gz", ".zst")

# Small enough to stay in the processor's cache from reading to decoding.
_CHUNK = 1 << 18
_GZIP, _ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"
# What stands in for a line past the limit, so that it is counted as damaged like any other.
_OVERLONG = b"overlong\n"
_UNREAD = "not read: "
_BLANK_LINES = re.compile(rb"\n\s*\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x7f-\x9f\u2028\u2029]")
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

_spools: dict[str, IO[bytes]] = {}


class Unreadable(Failure):
    """The rest of a file cannot be read."""


class Problems(dict[str, str]):
    """What was wrong with the input: one message for each path."""

    def unread(self, path: str, cause: BaseException | str) -> None:
        reason = cause if isinstance(cause, str) else describe(cause)
        if isinstance(cause, PermissionError) and os.path.islink(path):
            reason += f" (a link to {os.path.realpath(path)}, outside what this command may read)"
        self[path] = _UNREAD + reason

    def damaged(self, path: str, lines: int, overlong: int = 0) -> None:
        if lines:
            cause = f" ({overlong} longer than {MAX_LINE >> 20} MiB)" if overlong else ""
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
            for block in _whole_lines(_chunks(self.path)):
                self._overlong += block is _OVERLONG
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


def spool(name: str, stream: IO[bytes]) -> None:
    """Make a pipe readable more than once, under `name`. Call it before entering the sandbox."""
    import shutil
    import tempfile

    _spools[name] = copy = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
    shutil.copyfileobj(stream, copy)
    copy.flush()


def has_spools() -> bool:
    return bool(_spools)


def is_unread(problem: str) -> bool:
    return problem.startswith(_UNREAD)


def size_of(path: str) -> int:
    try:
        return os.stat(_spools[path].fileno() if path in _spools else path).st_size
    except OSError:
        return 0


def open_regular(path: str) -> io.BufferedReader:
    """Open a file for reading, but never wait on a FIFO or a device."""
    return io.BufferedReader(io.FileIO(_open_descriptor(path)), 1 << 16)


def _open_descriptor(path: str) -> int:
    if path in _spools:
        descriptor = os.dup(_spools[path].fileno())
        os.lseek(descriptor, 0, os.SEEK_SET)
    else:
        descriptor = os.open(path, _READ_FLAGS)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return descriptor


def read_head(path: str, size: int) -> bytes:
    """The first bytes of a file as they are, for a quick look at thousands of files."""
    descriptor = _open_descriptor(path)
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def read_bytes(path: str, limit: int = MAX_LINE) -> bytes:
    """A whole file as UTF-8, unpacked. Raises OSError or Unreadable."""
    content = bytearray()
    for chunk in _chunks(path):
        content += chunk
        if len(content) > limit:
            raise Unreadable(f"larger than {limit >> 20} MiB")
    return bytes(content)


def read_document(path: str, problems: Problems) -> Any:
    """A file that is one JSON value; None, and a problem, if it is not."""
    try:
        return decode(read_bytes(path))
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


def _chunks(path: str) -> Iterator[bytes]:
    """The content of a file in pieces, unpacked and as UTF-8."""
    descriptor = _open_descriptor(path)
    try:
        first = os.read(descriptor, _CHUNK)
        rest = iter(partial(os.read, descriptor, _CHUNK), b"")
        if first.startswith(b'{"'):
            yield first
            yield from rest
        elif first.startswith((_GZIP, _ZSTD)):
            file = io.FileIO(descriptor, closefd=False)
            file.seek(0)
            yield from _as_utf8(_unpacked(file, gzip=first.startswith(_GZIP)))
        else:
            yield from _as_utf8(chain([first], rest))
    finally:
        os.close(descriptor)


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    length = 0
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            start = chunk.find(b"\n") + 1 if length else 0
            if length:
                fits = length + start <= MAX_LINE + 1
                yield b"".join([*unfinished, chunk[:start]]) if fits else _OVERLONG
            yield chunk[start:end]
            unfinished, length, chunk = [], 0, chunk[end:]
        length += len(chunk)
        if length <= MAX_LINE:
            unfinished.append(chunk)
        else:
            unfinished.clear()
    if length:
        yield b"".join([*unfinished, b"\n"]) if unfinished else _OVERLONG


def _unpacked(file: IO[bytes], *, gzip: bool) -> Iterator[bytes]:
    stream, corrupt = _open_gzip(file) if gzip else _open_zstd(file)
    size = 0
    try:
        while chunk := stream.read1(_CHUNK):
            size += len(chunk)
            if size > (limit := UNPACKED_FLOOR + UNPACKED_RATIO * file.tell()):
                raise Unreadable(f"unpacks to more than {limit >> 20} MiB")
            # Blank lines pack to nothing, and would each cost a reader its time.
            yield _BLANK_LINES.sub(b"\n", chunk) if b"\n" in chunk else chunk
    except (EOFError, corrupt) as error:
        raise Unreadable(f"broken after {size} unpacked bytes: {error}") from None


def _open_gzip(file: IO[bytes]) -> tuple[io.BufferedIOBase, type[Exception]]:
    import gzip
    import zlib

    return gzip.GzipFile(fileobj=file), zlib.error


def _open_zstd(file: IO[bytes]) -> tuple[io.BufferedIOBase, type[Exception]]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.ZstdFile(file), zstd.ZstdError


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    if (encoding := _utf16_encoding(first)) is None:
        yield first[3:] if first.startswith(codecs.BOM_UTF8) else first
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    yield decoder.decode(first).encode()
    for chunk in chunks:
        yield decoder.decode(chunk).encode()


def _utf16_encoding(start: bytes) -> str | None:
    # Text that people save starts with an ASCII character, so UTF-16 shows a NUL early.
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in start[2:4]:
        encoding = "utf-16"
    elif start.startswith((b"{\0", b"\0{")):
        encoding = "utf-16-le" if start[0] else "utf-16-be"
    else:
        return None
    # So may a damaged first line, but then the keys that follow have no NUL after their quotes.
    return encoding if start.count(b'"\0') >= start.count(b'":') else None
