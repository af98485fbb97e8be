"""Stream the records of a session's files, in order of time, through one `Transcript`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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
# The first bracket of a line opens its blocks, and is found much faster than any word.
_BRACKET = ord("[")
_LEAD = b'"role":"user","content":'
_RESULTS = (_LEAD + b'[{"tool_use_id"', _LEAD + b'[{"type":"tool_result"')
# The CLI writes no result shorter than this; what is shorter gets the closer look.
_SHORTEST = 450
# A request shows its usage this near the end, even where it was appended to a half-written result.
_USAGE, _TAIL = b'"input_tokens"', 1300
_LINE_ENDS = (b"}\n", b"}\r\n")
_CONVERSATION = ("user", "assistant")

_Line = tuple[Record, str | None, Origin]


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

    take = transcript.take
    for record, ts, origin in interleave(streams, _time_of):
        take(record, ts, origin)
        if reading.held_bytes > _HELD_BYTES:
            reading.held_bytes = 0
            yield from transcript.release()
    yield from transcript.finish()


def _time_of(line: _Line) -> str | None:
    # Bookkeeping records are often written ahead of earlier messages.
    return line[1] if line[0].type in _CONVERSATION else None


class _File:
    def __init__(self, path: str, agent: str | None, reading: _Reading) -> None:
        self._path = path
        self._agent = agent
        self._reading = reading

    def __iter__(self) -> Iterator[_Line]:
        origin = Origin(folders.session_by_place(self._path), self._agent)
        lines = Lines(self._path, self._reading.problems)
        decode, normalise = SCANNER.decode, times.normalise
        for line in self._wanted(lines):
            try:
                record = decode(line)
            except FAILURES:
                record = None if line.isspace() else SCANNER.repair(line)
            if record is not None and (
                (record.message is not None and record.message.usage is not None and record.type)
                or _is_whole(record)
                or _is_bare_turn(record, line)
            ):
                yield record, normalise(record.timestamp), origin
            else:
                lines.skip(line)

    def _wanted(self, lines: Lines) -> Iterator[bytes]:
        """Tool results are most of the bytes and hold no usage, so they may go undecoded."""
        reading, lead = self._reading, len(_LEAD)
        # The result of the main session's launch names its sub-agent.
        launches = () if self._agent else reading.launches
        last_result = None
        for batch in lines.batches():
            reading.held_bytes += sum(map(len, batch))
            if reading.needs_results:
                yield from batch
                continue
            first = batch[0]
            for line in batch:
                if (
                    line.startswith(_RESULTS, line.find(_BRACKET) - lead)
                    and not launches
                    and (last_result or line is not first)
                    and len(line) > _SHORTEST
                    and line.endswith(_LINE_ENDS)
                    and line.find(_USAGE, -_TAIL) < 0
                ):
                    last_result = line
                else:
                    yield line
        if last_result:
            yield last_result  # It may be the record that ends the session.


def _is_whole(record: Record) -> bool:
    if record.type not in _CONVERSATION:
        return bool(record.type)
    message = record.message
    return message is not None and (message.content is not None or message.usage is not None)


def _is_bare_turn(record: Record, line: bytes) -> bool:
    """A person's turn that states nothing but its time is not damaged."""
    return record.type == "user" and bool(record.timestamp) and b'"message"' not in line
