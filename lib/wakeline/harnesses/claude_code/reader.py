"""Stream the records of a session's files, in order of time, through one `Transcript`."""

from __future__ import annotations

import re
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
# A result shows its type this near the start of its line, and a request its usage this near the
# end, even where it was appended to a half-written result.
_HEAD, _TAIL = 700, 1300
_RESULT, _USAGE = b'"type":"tool_result"', b'"input_tokens"'
_LINE_ENDS = (b"}\n", b"}\r\n")
_CONVERSATION = ("user", "assistant")

_Line = tuple[Record, str | None, Origin, int]


def read(files: Sequence[str], detail: Detail, problems: Problems) -> Iterator[Event]:
    agents = Agents()
    transcript = Transcript(detail, agents)
    streams = []
    for path in files:
        if path.endswith(folders.META):
            agent = folders.agent_in(path.removesuffix(folders.META), files[0])
            agents.describe(agent, read_document(path, problems))
        else:
            streams.append(_File(path, folders.agent_in(path, files[0]), detail, agents, problems))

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
    def __init__(
        self, path: str, agent: str | None, detail: Detail, agents: Agents, problems: Problems
    ) -> None:
        self._path = path
        self._agent = agent
        self._needs_results = detail > Detail.USAGE
        self._agents = agents
        self._problems = problems

    def __iter__(self) -> Iterator[_Line]:
        """This loop sees every line of a history, so it copies none and calls little."""
        origin = Origin(folders.session_by_place(self._path), self._agent)
        lines = Lines(self._path, self._problems)
        decode, normalise = SCANNER.decode, times.normalise
        launches = self._agents.awaited
        may_pass = False
        last_passed = None
        for block in lines.blocks():
            view, find, size, end = memoryview(block), block.find, len(block), 0
            while (start := end) < size:
                end = find(b"\n", start) + 1
                # Tool results are most of the bytes, and hold no usage. That of a launch names
                # its sub-agent, and one that does not end as it should is damage to be counted.
                if (
                    may_pass
                    and end - start > _HEAD
                    and find(_RESULT, start, start + _HEAD) > 0
                    and not launches
                    and block.endswith(_LINE_ENDS, start, end)
                    and find(_USAGE, max(start, end - _TAIL), end) < 0
                ):
                    last_passed = view[start:end]
                    continue
                record: Record | None
                try:
                    record = decode(view[start:end])
                except FAILURES:
                    if blank := re.compile(rb"\s*\n").match(block, start):
                        end = blank.end()
                        continue
                    record = SCANNER.repair(block[start:end])
                if record is None or not (
                    (record.type and record.message and record.message.usage)
                    or _is_whole(record, view[start:end])
                ):
                    lines.skip(block[start:end])
                    continue
                ts = normalise(record.timestamp)
                if ts and not may_pass:
                    may_pass = not self._needs_results
                yield record, ts, origin, end - start
        # The last result may be the record that ends the session.
        if last_passed and (record := SCANNER.scan(bytes(last_passed))):
            yield record, normalise(record.timestamp), origin, 0


def _is_whole(record: Record, line: memoryview) -> bool:
    if record.type not in _CONVERSATION:
        return bool(record.type)
    if record.message is None:
        # A person's turn that states nothing but its time is bare, not damaged.
        return record.type == "user" and bool(record.timestamp) and b'"message"' not in bytes(line)
    return record.message.content is not None
