"""Stream the records of a session's files, in order of time, through one `Transcript`."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

from wakeline import times
from wakeline.events import Event
from wakeline.harnesses.claude_code import folders
from wakeline.harnesses.claude_code.agents import Agents
from wakeline.harnesses.claude_code.records import SCANNER, Record
from wakeline.harnesses.claude_code.transcript import Origin, Transcript
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.scanning import FAILURES
from wakeline.jsonl import Lines, Problems, read_document
from wakeline.timeline import interleave

# Later records correct earlier ones, so events are held back for at least this much input.
_HELD_BYTES = 4 << 20
# A result shows its type this near the start of its line, and a request its usage this near the
# end, even where it was appended to a half-written result.
_HEAD, _TAIL = 1000, 1300
# The CLI writes no result shorter than this; what is shorter gets the closer look.
_SHORTEST = 450
_RESULT, _USAGE = b'"type":"tool_result"', b'"input_tokens"'
_LINE_ENDS = (b"}\n", b"}\r\n")
_CONVERSATION = ("user", "assistant")

_Line = tuple[Record, Origin]


class _Reading:
    """What the files of one session share."""

    __slots__ = ("held_bytes", "launches", "needs_results", "problems")

    def __init__(self, detail: Detail, agents: Agents, problems: Problems) -> None:
        self.needs_results = detail > Detail.USAGE
        self.launches = agents.awaited
        self.problems = problems
        self.held_bytes = 0


def read(files: Sequence[str], detail: Detail, problems: Problems) -> Iterator[Event]:
    agents = Agents()
    transcript, reading = Transcript(detail, agents), _Reading(detail, agents, problems)
    streams = []
    for path in files:
        if path.endswith(folders.META):
            agent = folders.agent_in(path.removesuffix(folders.META), files[0])
            agents.describe(agent, read_document(path, problems))
        else:
            streams.append(_File(path, folders.agent_in(path, files[0]), reading))

    take, normalise = transcript.take, times.normalise
    for record, origin in interleave(streams, _time_of):
        take(record, normalise(record.timestamp), origin)
        if reading.held_bytes > _HELD_BYTES:
            reading.held_bytes = 0
            yield from transcript.release()
    yield from transcript.finish()


def _time_of(line: _Line) -> str | None:
    # Bookkeeping records are often written ahead of earlier messages.
    return times.normalise(line[0].timestamp) if line[0].type in _CONVERSATION else None


class _File:
    """Every byte of a history passes here, so runs of lines are decoded at once, and in place."""

    def __init__(self, path: str, agent: str | None, reading: _Reading) -> None:
        self._path = path
        self._agent = agent
        self._reading = reading

    def __iter__(self) -> Iterator[_Line]:
        origin = Origin(folders.session_by_place(self._path), self._agent)
        return zip(chain.from_iterable(self._runs()), repeat(origin))

    def _runs(self) -> Iterator[Iterable[Record]]:
        reading = self._reading
        lines = Lines(self._path, reading.problems)
        last_result = None
        for block in lines.blocks():
            reading.held_bytes += len(block)
            view, done = memoryview(block), 0
            # Tool results are most of the bytes, and hold no usage.
            for start, end in () if reading.needs_results else _result_lines(block):
                if done < start:
                    yield _records(view[done:start], lines)
                done = start
                # The result of the main session's launch names its sub-agent.
                if (self._agent or not reading.launches) and (start or last_result):
                    last_result, done = view[start:end], end
            if done < len(block):
                yield _records(view[done:], lines)
        if last_result:
            yield _records(last_result, lines)  # It may be the record that ends the session.


def _result_lines(block: bytes) -> Iterator[tuple[int, int]]:
    """Where each tool result starts and ends, but for one with an odd end, which is damaged."""
    find, end = block.find, 0
    while (found := find(_RESULT, end)) > 0:
        start, end = block.rfind(b"\n", 0, found) + 1, find(b"\n", found) + 1
        if (
            found - start < _HEAD
            and end - start > _SHORTEST
            and block.endswith(_LINE_ENDS, start, end)
            and find(_USAGE, max(found, end - _TAIL), end) < 0
        ):
            yield start, end


def _records(run: memoryview, lines: Lines) -> Iterable[Record]:
    try:
        records = SCANNER.decode_lines(run)
    except FAILURES:
        return _sound_records(run, lines)
    for record in records:
        is_request = record.message and record.message.usage and record.type
        if not (is_request or _is_whole(record)):
            return _sound_records(run, lines)
    return records


def _sound_records(run: memoryview, lines: Lines) -> Iterator[Record]:
    for line in io.BytesIO(run):
        record = None if line.isspace() else SCANNER.scan(line)
        if record is not None and (_is_whole(record) or _is_bare_turn(record, line)):
            yield record
        else:
            lines.skip(line)


def _is_whole(record: Record) -> bool:
    if record.type not in _CONVERSATION:
        return bool(record.type)
    message = record.message
    return message is not None and (message.content is not None or message.usage is not None)


def _is_bare_turn(record: Record, line: bytes) -> bool:
    """A person's turn that states nothing but its time is not damaged."""
    return record.type == "user" and bool(record.timestamp) and b'"message"' not in line
