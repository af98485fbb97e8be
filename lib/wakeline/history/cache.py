"""Keep the findings of unchanged logs between runs. Whatever goes wrong here costs only time."""

from __future__ import annotations

import marshal
import os
import sys
import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any
from zlib import adler32, crc32

import wakeline
from wakeline import jsonl, sandbox, textfiles
from wakeline.harnesses.logs import Log
from wakeline.history.survey import Findings, Session

Signature = tuple[int, ...]

_UNUSED_FOR_S = 30 * 24 * 3600
# A file that changed within one tick of its clock can change again without a new time.
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


def make_folder() -> str | None:
    """The user's private cache folder; None where there can be none."""
    import platformdirs

    try:
        folder = platformdirs.user_cache_dir("wakeline", appauthor=False)
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder


def examine(logs: Sequence[Log]) -> tuple[int, Signature | None]:
    """The size of these logs, and what changes whenever they do; None if that cannot be told."""
    size = 0
    marks: list[int] = []
    now, settled = time.time_ns(), True
    for log in logs:
        for path in log.files:
            try:
                status = os.stat(path)
            except OSError:
                settled = False
                continue
            changed = status.st_ctime_ns
            size += status.st_size
            marks += status.st_size, status.st_mtime_ns, changed, status.st_ino
            if now - changed < (_FINE_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS):
                settled = False
    return size, tuple(marks) if settled else None


class Cache:
    """The findings of one analysis of one set of sources, in one file."""

    def __init__(self, folder: str, subject: str) -> None:
        self._folder = folder
        name = subject.encode(errors="backslashreplace")
        self._path = os.path.join(folder, f"{crc32(name):08x}{adler32(name):08x}.findings")
        self._edition = (subject, sandbox.mode(), sys.version, _code_signature())
        self._stored = self._load()
        self._current: dict[Hashable, tuple[Any, ...]] = {}
        self._changed = False

    def get(self, key: Hashable, signature: Signature | None) -> Findings | None:
        entry = self._stored.get(key)
        if entry is None or entry[0] != signature:
            return None
        self._current[key] = entry
        _, sessions, keys, tangled, problems = entry
        return Findings(list(map(Session._make, sessions)), keys, tangled, problems)

    def put(self, key: Hashable, signature: Signature | None, findings: Findings) -> None:
        # A file that could not be opened today may open tomorrow, unchanged.
        if signature is None or any(map(jsonl.is_unread, findings.problems.values())):
            return
        _, *rest = findings
        self._current[key] = (signature, [tuple(each) for each in findings.sessions], *rest)
        self._changed = True

    def save(self) -> None:
        if not self._changed and len(self._current) == len(self._stored):
            return
        body = marshal.dumps((self._edition, self._current))
        draft = f"{self._path}.{os.getpid()}"
        try:
            self._remove_unused()
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(crc32(body).to_bytes(4) + body)
            os.replace(draft, self._path)
        except OSError:
            with suppress(OSError):
                os.remove(draft)

    def _load(self) -> dict[Hashable, tuple[Any, ...]]:
        try:
            with textfiles.open_regular(self._path) as file:
                checksum, body = file.read(4), file.read()
            if crc32(body).to_bytes(4) == checksum:
                edition, entries = marshal.loads(body)
                return dict(entries) if edition == self._edition else {}
        except (OSError, EOFError, ValueError, TypeError):
            pass
        return {}

    def _remove_unused(self) -> None:
        with os.scandir(self._folder) as entries:
            for entry in entries:
                if (
                    ".findings" in entry.name
                    and time.time() - entry.stat().st_mtime > _UNUSED_FOR_S
                ):
                    os.remove(entry.path)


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
