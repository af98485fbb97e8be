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
# Shorter lines are checked in less time than it takes to tell what they are.
_LONG_LINE = 1500
_LINE_ENDS = (b"}\n", b"}", b"}\r\n", b"}\r")
_CONVERSATION = ("user", "assistant")

_Line = tuple[Record, str | None, Origin, int]


def read(files: Sequence[str], detail: Detail, problems: Problems) -> Iterator[Event]:
    agents = Agents()
    transcript = Transcript(detail, agents)
    streams = []
    for path in files:
        if path.endswith(folders.META):
            agent = folders.agent_by_place(path.removesuffix(folders.META))
            agents.describe(agent, read_document(path, problems))
        else:
            streams.append(_File(path, detail, agents, problems))

    held = 0
    for record, ts, origin, size in interleave(streams, _time_of):
        transcript.take(record, ts, origin)
        held += size
        if held > _HELD_BYTES:
            held = 0
            yield from transcript.release()
    yield from transcript.finish()


def _time_of(line: _Line) -> str | None:
    # Bookkeeping records are often written ahead of earlier messages.
    return line[1] if line[0].type in _CONVERSATION else None


class _File:
    def __init__(self, path: str, detail: Detail, agents: Agents, problems: Problems) -> None:
        self._path = path
        self._needs_results = detail > Detail.USAGE
        self._agents = agents
        self._problems = problems

    def __iter__(self) -> Iterator[_Line]:
        origin = Origin(folders.session_by_place(self._path), folders.agent_by_place(self._path))
        lines = Lines(self._path, self._problems)
        decode, normalise = SCANNER.decode, times.normalise
        for line in lines if self._needs_results else self._without_results(lines):
            record: Record | None
            try:
                record = decode(line)
            except FAILURES:
                record = SCANNER.repair(line)
            if record is None or not record.type:
                lines.skip(line)
            elif record.type in _CONVERSATION and not (
                (message := record.message) and (message.usage or message.content is not None)
            ):
                lines.skip()
            else:
                yield record, normalise(record.timestamp), origin, len(line)

    def _without_results(self, lines: Lines) -> Iterator[bytes]:
        """Leave out tool results, which are most of the bytes and hold no usage."""
        launches = self._agents.awaited
        last_result = None
        started = False
        for line in lines:
            if (
                len(line) > _LONG_LINE
                and line.find(b'"type":"tool_result"', 0, 700) > 0
                and started
                and not launches  # The result of a launch names its sub-agent.
                and line.endswith(_LINE_ENDS)
                and line.find(b'"usage"', -_LONG_LINE) < 0
            ):
                last_result = line
            else:
                started = True
                yield line
        if last_result:
            yield last_result  # It may be the record that ends the session.
