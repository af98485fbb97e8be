"""Read a session's transcripts as they grow. The reader can be pickled between two batches."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from zlib import crc32

from wakeline.base.timeline import interleave
from wakeline.harnesses.claude_code import folders, reader
from wakeline.harnesses.claude_code.agents import AgentTracker
from wakeline.harnesses.claude_code.event_builder import EventBuilder
from wakeline.harnesses.claude_code.files import decode_lines
from wakeline.harnesses.claude_code.records import Record
from wakeline.harnesses.claude_code.sessions import FileContext
from wakeline.harnesses.logs import Detail
from wakeline.io import json_limits, textfiles
from wakeline.io.jsonl import Lines, Problems, read_document
from wakeline.trace.events import Event

# Events stay in the reader for a batch or two, and their effects are derived anew in every run.
_BATCH_BYTES = 32 << 10
_COMPARED_BYTES = 1024

_Line = tuple["_File", int, list[tuple[Record, FileContext]]]
"""A file, the offset after one of its lines, and the records in that line."""


class GrowingReader:
    def __init__(self) -> None:
        self._agents = AgentTracker()
        self._builder = EventBuilder(Detail.EFFECTS, self._agents)
        self._files: dict[str, _File] = {}
        self._described: set[str] = set()

    def can_continue(self, paths: Sequence[str]) -> bool:
        """Whether the files still hold what was read, as far as the bytes around each end show."""
        return all(path in paths and file.is_intact() for path, file in self._files.items())

    def batches(self, paths: Sequence[str]) -> Iterator[tuple[list[Event], int]]:
        """The final events among the new whole lines, and the bytes read since the last batch."""
        for path in paths:
            self._add_file(path, paths[0])
        size = 0
        for file, end, records in interleave(list(self._files.values()), _time_of):
            self._builder.add_records(records)
            size, file.offset = size + end - file.offset, end
            if size > _BATCH_BYTES:
                yield self._builder.flush(), size
                size = 0
        yield [], size

    def note_ends(self) -> None:
        """Call this before pickling, for `can_continue`."""
        for file in self._files.values():
            file.checksum = file.current_checksum()

    def finish(self, transcript: str) -> list[Event]:
        """The remaining events. The reader cannot be used afterwards."""
        for file in self._files.values():
            self._builder.add_records(file.unfinished_line())
        return self._builder.finish()

    def _add_file(self, path: str, transcript: str) -> None:
        agent = folders.agent_of_file(path.removesuffix(folders.META_SUFFIX), transcript)
        if not path.endswith(folders.META_SUFFIX):
            self._files.setdefault(path, _File(path, agent))
        elif path not in self._described and (meta := read_document(path, Problems())):
            self._described.add(path)
            self._agents.add_metadata(agent, meta)


def is_plain(path: str) -> bool:
    """Whether a file is neither compressed nor UTF-16, so that it can be read from an offset."""
    head = textfiles.read_head(path, 2)
    return path.endswith(folders.META_SUFFIX) or head in (b'{"', b"")


class _File:
    def __init__(self, path: str, agent: str | None) -> None:
        self.path, self.offset, self.checksum = path, 0, 0
        self._context = FileContext(folders.session_from_path(path), agent)

    def __iter__(self) -> Iterator[_Line]:
        with textfiles.open_regular(self.path) as file:
            end = file.seek(self.offset)
            while line := file.readline(textfiles.MAX_LINE):
                if not line.endswith(b"\n") and len(line) < textfiles.MAX_LINE:
                    return
                end += len(line)
                yield self, end, self._records(line)

    def unfinished_line(self) -> list[tuple[Record, FileContext]]:
        with textfiles.open_regular(self.path) as file:
            file.seek(self.offset)
            return self._records(file.readline(textfiles.MAX_LINE))

    def is_intact(self) -> bool:
        return (
            os.path.getsize(self.path) >= self.offset and self.current_checksum() == self.checksum
        )

    def current_checksum(self) -> int:
        length = min(self.offset, _COMPARED_BYTES)
        with textfiles.open_regular(self.path) as file:
            start = file.read(length)
            file.seek(self.offset - length)
            return crc32(start + file.read(length))

    def _records(self, line: bytes) -> list[tuple[Record, FileContext]]:
        if not line or json_limits.excess(line):
            return []
        return list(decode_lines(self._context, Lines(self.path, Problems()), [line]))


def _time_of(line: _Line) -> str | None:
    return reader.time_of(line[2][0]) if line[2] else None
