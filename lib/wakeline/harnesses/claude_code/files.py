"""The records of one transcript file, without decoding those that a level of detail can spare.

Tool results are most of the bytes, and with prompts and notes a third of the lines. Between two
requests of one session they tell nothing about usage, nor about when the session began and ended.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from wakeline.harnesses.claude_code import folders
from wakeline.harnesses.claude_code.records import CONVERSATION, SCANNER, Record
from wakeline.harnesses.claude_code.sessions import Origin
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.scanning import FAILURES
from wakeline.jsonl import Lines, Problems

# How such lines go on from their first `_TYPE`, as the CLI writes them. Any other is decoded.
_TYPE = b'"type":"'
_USER = b'"type":"user","message":{"role":"user",'
_RESULTS = (_USER + b'"content":[{"tool_use_id"', _USER + b'"content":[{"type":"tool_result"')
_NOTES = (
    b'"type":"progress","data":{"type":"hook_progress"',
    b'"type":"progress","data":{"type":"bash_progress"',
    b'"type":"progress","data":{"message":{"type":"user"',
    b'"type":"skill_listing"',
    b'"type":"deferred_tools_delta"',
    b'"type":"hook_success"',
)
_SPARED = {Detail.COUNTS: (_USER, *_NOTES), Detail.USAGE: (*_RESULTS, *_NOTES)}

# Damage is still noticed where it could cost a request. A request shows its usage this near the
# end of a line, even where it was appended to a half-written one.
_USAGE, _TAIL = b'"input_tokens"', 1300
_LINE_ENDS = (b"}\n", b"}\r\n")
# Few of the CLI's lines are shorter, and those are quickly decoded.
_SHORTEST = 380
_MOST_SPARED_BYTES = 1 << 20


class Reading:
    """What the files of one session share."""

    __slots__ = ("held_bytes", "launches", "problems", "spared")

    def __init__(self, detail: Detail, launches: Collection[str], problems: Problems) -> None:
        self.spared = _SPARED.get(detail, ())
        self.launches = launches
        """Those that await their results, which name the sub-agents."""
        self.problems = problems
        self.held_bytes = 0


class File:
    def __init__(self, path: str, agent: str | None, reading: Reading) -> None:
        self._path = path
        self._agent = agent
        self._reading = reading

    def __iter__(self) -> Iterator[tuple[Record, Origin]]:
        reading, decode = self._reading, SCANNER.decode
        origin = Origin(folders.session_by_place(self._path), self._agent)
        lines = Lines(self._path, reading.problems)
        launches = () if self._agent else reading.launches
        # Lines are spared from the first request on, and until the file names a second session.
        session, is_single = None, True
        spared: tuple[bytes, ...] = ()
        record: Record | None
        since_request: list[bytes] = []
        for batch in lines.batches():
            reading.held_bytes += sum(map(len, batch))
            for line in batch:
                if (
                    spared
                    and line.startswith(spared, line.find(_TYPE))
                    and not launches
                    and len(line) > _SHORTEST
                    and line.endswith(_LINE_ENDS)
                    and line.rfind(_USAGE, -_TAIL) < 0
                ):
                    since_request.append(line)
                    continue
                try:
                    record = decode(line)
                except FAILURES:
                    record = None if line.isspace() else SCANNER.repair(line)
                if record is None:
                    lines.skip(line)
                    continue
                if record.session_id != session and record.session_id:
                    if session:
                        is_single, spared = False, ()
                        yield from _decoded(since_request, origin, lines)
                    session = record.session_id
                if record.message is not None and record.message.usage is not None and record.type:
                    since_request.clear()
                    if is_single:
                        spared = reading.spared
                elif not _is_whole(record, line):
                    lines.skip(line)
                    continue
                yield record, origin
            if sum(map(len, since_request)) > _MOST_SPARED_BYTES:
                del since_request[:-1]
        yield from _decoded(since_request, origin, lines)


def _decoded(spared: list[bytes], origin: Origin, lines: Lines) -> Iterator[tuple[Record, Origin]]:
    for line in spared:
        if (record := SCANNER.scan(line)) is not None and _is_whole(record, line):
            yield record, origin
        else:
            lines.skip(line)
    spared.clear()


def _is_whole(record: Record, line: bytes) -> bool:
    if record.type not in CONVERSATION:
        return bool(record.type)
    if (message := record.message) is not None:
        return message.content is not None or message.usage is not None
    # A person's turn that states nothing but its time is not damaged.
    return record.type == "user" and bool(record.timestamp) and b'"message"' not in line
