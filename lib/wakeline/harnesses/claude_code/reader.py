"""Stream the records of a session's files, in order of time, through one `Transcript`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from wakeline import times
from wakeline.events import Event
from wakeline.harnesses.claude_code import folders
from wakeline.harnesses.claude_code.agents import Agents
from wakeline.harnesses.claude_code.records import SCANNER, Record
from wakeline.harnesses.claude_code.sessions import Origin
from wakeline.harnesses.claude_code.transcript import Transcript
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.scanning import FAILURES
from wakeline.jsonl import Lines, Problems, read_document
from wakeline.timeline import interleave

# Later records correct earlier ones, so events are held back for at least this much input.
_HELD_BYTES = 4 << 20
_RECORDS_AT_ONCE = 32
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

    records = interleave(streams, _time_of)
    for first in records:
        transcript.take(chain([first], islice(records, _RECORDS_AT_ONCE)))
        if reading.held_bytes > _HELD_BYTES:
            reading.held_bytes = 0
            yield from transcript.release()
    yield from transcript.finish()


def _time_of(line: _Line) -> str | None:
    # Bookkeeping records are often written ahead of earlier messages.
    return times.normalise(line[0].timestamp) if line[0].type in _CONVERSATION else None


class _File:
    def __init__(self, path: str, agent: str | None, reading: _Reading) -> None:
        self._path = path
        self._agent = agent
        self._reading = reading

    def __iter__(self) -> Iterator[_Line]:
        """Tool results are most of the bytes and hold no usage, so they may go undecoded."""
        reading, decode, lead = self._reading, SCANNER.decode, len(_LEAD)
        origin = Origin(folders.session_by_place(self._path), self._agent)
        lines = Lines(self._path, reading.problems)
        # The result of the main session's launch names its sub-agent.
        launches = () if self._agent else reading.launches
        # The first record of a session and the last may be results too, and bound its time.
        record = None
        last_result: list[bytes] = []
        for batch in chain(lines.batches(), [last_result]):
            reading.held_bytes += sum(map(len, batch))
            may_pass_over = not reading.needs_results and batch is not last_result
            for line in batch:
                if (
                    may_pass_over
                    and line.startswith(_RESULTS, line.find(_BRACKET) - lead)
                    and record is not None
                    and not launches
                    and len(line) > _SHORTEST
                    and line.endswith(_LINE_ENDS)
                    and line.rfind(_USAGE, -_TAIL) < 0
                ):
                    last_result[:] = (line,)
                    continue
                try:
                    record = decode(line)
                    if (
                        record.message is not None
                        and record.message.usage is not None
                        and record.type
                    ):
                        yield record, origin
                        continue
                except FAILURES:
                    record = None if line.isspace() else SCANNER.repair(line)
                if record is not None and (_is_whole(record) or _is_bare_turn(record, line)):
                    yield record, origin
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
