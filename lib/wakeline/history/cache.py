"""Keep the scans of unchanged logs between runs. A failure here only makes a run slower."""

from __future__ import annotations

import marshal
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

import wakeline
from wakeline.base import private, sandbox, worktrees
from wakeline.base.checksum import checksum
from wakeline.base.errors import Failure
from wakeline.harnesses.logs import Log
from wakeline.history import disk
from wakeline.history.scan import Scan
from wakeline.io import jsonl, textfiles
from wakeline.trace import masking, telemetry

if TYPE_CHECKING:
    from wakeline.trace.telemetry import Patterns

SUFFIX = ".findings"
_UNUSED_FOR_S, _ABANDONED_AFTER_S = 30 * 24 * 3600, 60
_MOST_BYTES, _BLOCK_BYTES = 256 << 20, 4096
# A file that changed within one tick of its clock can change again without a new time.
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
# The last version of marshal that gives equal values equal bytes.
_CANONICAL = 2
_ENTRIES_IN_A_PAGE = 500

LogState = tuple[int, bytes | None]
"""The size of a log, and a key that changes whenever the log does, if there can be one."""


class Folder(NamedTuple):
    path: str
    own_secrets: Patterns
    """The current checkout's secret patterns. What matches them is not cached."""
    checkout: str | None = None
    allows_text: bool = True
    """False if the current checkout's settings say `"text": false`."""


def make_folder() -> str | None:
    """The user's private cache folder; None where there can be none."""
    import platformdirs

    try:
        folder = platformdirs.user_cache_dir("wakeline", appauthor=False)
        os.makedirs(os.path.dirname(folder), exist_ok=True)
        private.make_folder(os.path.realpath(folder))
    except (OSError, RuntimeError):
        return None
    return folder


def open_folder(checkout: str | None, settings: telemetry.Settings) -> Folder | None:
    """If the checkout's settings keep anything out, also removes what was cached before them."""
    if (folder := make_folder()) is None:
        return None
    with suppress(OSError):
        if checkout and (settings.patterns or not settings.text):
            _remove_files(folder, until=os.stat(os.path.join(checkout, telemetry.FILE)).st_ctime)
        elif checkout and not os.path.lexists(permit := _permit(folder, checkout)):
            # The settings are read again, since they may have changed before the permit's name.
            with suppress(Failure):
                if (again := telemetry.load_file(checkout)).text and not again.patterns:
                    private.overwrite(permit, b"")
    return Folder(folder, settings.patterns, checkout, settings.text)


def may_keep_text(folder: Folder, cwds: Iterable[str | None]) -> bool:
    """The sandbox hides another checkout's settings, so any there need a permit to keep text."""
    roots = {worktrees.root_holding(cwd, folder.checkout) for cwd in cwds if cwd}
    others = (root for root in roots - {folder.checkout} if root)
    return folder.allows_text and all(_is_permitted(folder.path, root) for root in others)


def _is_permitted(folder: str, root: str) -> bool:
    try:
        return os.path.lexists(_permit(folder, root))
    except OSError:
        return not os.path.lexists(os.path.join(root, telemetry.FILE))


def _permit(folder: str, root: str) -> str:
    """The empty file which says that the checkout's present settings keep nothing out."""
    status = os.stat(os.path.join(root, telemetry.FILE))
    state = root, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return os.path.join(folder, f"{checksum(state):016x}{SUFFIX}-permit")


def trim(folder: str, suffix: str = SUFFIX, most_bytes: int = _MOST_BYTES) -> None:
    """Remove the oldest files of a kind beyond the limit, and the drafts that killed runs left."""
    size, now = 0, time.time()
    for entry, status in sorted(_files(folder, suffix), key=lambda each: -each[1].st_mtime):
        lifetime = _ABANDONED_AFTER_S if entry.name.startswith(".") else _UNUSED_FOR_S
        taken = max(status.st_size, _BLOCK_BYTES)
        if size + taken > most_bytes or now - status.st_mtime > lifetime:
            with suppress(OSError):
                os.remove(entry.path)
        else:
            size += taken


def version() -> tuple[object, ...]:
    """All that any cached value depends on, besides its own inputs."""
    return sandbox.mode(), sys.version, _code_signature()


def state_of(log: Log) -> LogState:
    size = 0
    facts: list[object] = [log.title, log.part] if log.title or log.part else []
    now, is_stable = time.time_ns(), True
    for path in log.files:
        try:
            status = os.stat(path)
        except OSError:
            is_stable = False
            continue
        changed, path_checksum = status.st_ctime_ns, crc32(path.encode("utf-8", "surrogatepass"))
        size += status.st_size
        facts += path_checksum, status.st_ino, status.st_size, status.st_mtime_ns, changed
        if now - changed < _COARSE_TICK_NS:
            is_stable &= now - changed >= _FINE_TICK_NS and changed % 1_000_000_000 > 0
    return size // log.parts, marshal.dumps(facts, _CANONICAL) if is_stable else None


class Cache:
    """The scans of one analysis of one set of sources, in one file.

    Each entry is serialised on its own, so saving after one log grew costs little more than a copy.
    """

    def __init__(self, folder: Folder, subject: str, *, may_hold_text: bool = False) -> None:
        self._folder, self._own_secrets = folder.path, folder.own_secrets
        self._may_keep_text = cache(partial(may_keep_text, folder))
        self._may_hold_text = may_hold_text
        # Only its checksums are kept, since a path or a pattern may spell out a secret.
        name = checksum((subject, [each.pattern for each in self._own_secrets]))
        self._path = os.path.join(self._folder, f"{name:016x}{SUFFIX}")
        self._answers = disk.Answers(folder.checkout)
        self._version = version()
        self._unused: dict[bytes, bytes] = {}
        for page in self._stored_pages():
            self._unused.update(page)
        self._added: dict[bytes, Scan] = {}

    def get(self, key: bytes) -> Scan | None:
        if (entry := self._unused.get(key)) is None:
            return None
        scan = Scan.from_tuple(marshal.loads(entry))
        if not (self._answers.are_unchanged(scan.disk_answers or b"") and self._may_keep(scan)):
            return None
        del self._unused[key]
        return scan

    def put(self, key: bytes, scan: Scan) -> None:
        # A file that could not be opened today may open tomorrow, unchanged.
        is_whole = not any(map(jsonl.is_unread, scan.problems.values()))
        may_keep = is_whole and scan.disk_answers is not None and self._may_keep(scan)
        # A directory or a model's name is part of a result, so it cannot be cached masked.
        if may_keep and not _holds_secret(scan, self._own_secrets):
            self._added[key] = scan

    def save(self, also_keep: Iterable[bytes | None] = ()) -> None:
        """Keep what was asked for or added."""
        for key in also_keep:
            self._unused.pop(key or b"", None)
        added = self._serialised_additions()
        first = list(islice(added, 1))
        if not (first or self._unused):
            return
        stored = chain.from_iterable(page.items() for page in self._stored_pages())
        entries = chain((entry for entry in stored if entry[0] not in self._unused), first, added)
        pages = iter(lambda: dict(islice(entries, _ENTRIES_IN_A_PAGE)), {})
        with suppress(OSError):
            private.replace(self._path, map(encode_page, chain([self._version], pages)))
        trim(self._folder)

    def _may_keep(self, scan: Scan) -> bool:
        cwds = (each.cwd for each in scan.sessions)
        return not self._may_hold_text or self._may_keep_text(tuple(cwds))

    def _serialised_additions(self) -> Iterator[tuple[bytes, bytes]]:
        for key, scan in self._added.items():
            with suppress(ValueError):  # A result of other than built-in types is not kept.
                yield key, marshal.dumps(scan.to_tuple())

    def _stored_pages(self) -> Iterator[dict[bytes, bytes]]:
        with (
            suppress(OSError, EOFError, ValueError, TypeError),
            textfiles.open_regular(self._path) as file,
        ):
            if read_page(file) == self._version:
                while page := read_page(file):
                    yield page


def _files(folder: str, suffix: str) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if suffix in entry.name:
                    yield entry, entry.stat()


def _remove_files(folder: str, until: float) -> None:
    for entry, status in _files(folder, SUFFIX):
        if status.st_mtime <= until:
            with suppress(OSError):
                os.remove(entry.path)


def _holds_secret(scan: Scan, own: Patterns) -> bool:
    """As in a trace, a checkout's own patterns do not apply to ids and times."""
    ids = [(each.id, each.parent, each.aliases, each.harnesses) for each in scan.sessions]
    texts: list[object] = [scan.problems, *((each.cwd, each.result) for each in scan.sessions)]
    asked = set(_texts_in(disk.arguments_in(scan.disk_answers or b"")))
    texts.append(list(asked.difference(each.id for each in scan.sessions)))
    return any(masking.mask_id(text) != text for text in _texts_in(ids)) or any(
        is_secret(text, own) for text in _texts_in(texts)
    )


@lru_cache(maxsize=4096)
def is_secret(text: str, own: Patterns) -> bool:
    return masking.mask(text, own) != text


def _texts_in(value: object) -> Iterator[str]:
    values = [value]
    for each in values:
        if isinstance(each, str):
            yield each
        elif isinstance(each, tuple | list):
            values += each
        elif isinstance(each, dict):
            values += each.items()


def encode_page(content: Any) -> bytes:
    body = marshal.dumps(content)
    return len(body).to_bytes(4) + crc32(body).to_bytes(4) + body


def read_page(file: IO[bytes]) -> Any:
    """None at the end, or where the file is corrupt."""
    length, checksum = int.from_bytes(file.read(4)), file.read(4)
    body = file.read(min(length, os.fstat(file.fileno()).st_size))
    return marshal.loads(body) if crc32(body).to_bytes(4) == checksum else None


@lru_cache(maxsize=1)
def _code_signature() -> int:
    """Changes with any upgrade or edit of the program, whatever its version number says."""
    signature = 0
    folders = [os.path.dirname(wakeline.__file__)]
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(".py"):
                    status = entry.stat()
                    signature += status.st_mtime_ns + status.st_ctime_ns + status.st_size
                elif entry.name != "__pycache__" and entry.is_dir():
                    folders.append(entry.path)
    return signature
