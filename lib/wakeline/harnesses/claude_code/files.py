"""The sound records of one transcript file, as far as a level of detail needs them."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from wakeline.harnesses.claude_code import folders, sieve
from wakeline.harnesses.claude_code.records import CONVERSATION, SCANNER, Record
from wakeline.harnesses.claude_code.sessions import Origin
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.scanning import FAILURES, split_objects
from wakeline.jsonl import Lines, Problems

_TIME, _CACHE_WRITES = b'"timestamp":"', b'"cache_creation"'
# A line names its request no further ahead of its time than this.
_REQUEST_TO_TIME = 200


class Reading:
    """What the files of one session share."""

    __slots__ = ("detail", "held_bytes", "launches", "problems")

    def __init__(self, detail: Detail, launches: Collection[str], problems: Problems) -> None:
        self.detail = detail
        self.launches = launches
        self.problems = problems
        self.held_bytes = 0


class File:
    """It drops the asides between two turns of one session, which cannot begin or end it."""

    def __init__(self, path: str, agent: str | None, reading: Reading) -> None:
        self._path = path
        self._agent = agent
        self._reading = reading

    def __iter__(self) -> Iterator[tuple[Record, Origin]]:
        reading, decode = self._reading, SCANNER.decode
        origin = Origin(folders.session_by_place(self._path), self._agent)
        lines = Lines(self._path, reading.problems)
        held = sieve.Sieve(reading.detail, () if self._agent else reading.launches)
        session, latest, may_sift = None, "", sieve.suits(reading.detail)
        record: Record | None
        for line in held.sift(self._counted(lines)):
            try:
                record = decode(line)
            except FAILURES:
                if joined := split_objects(line):
                    may_sift = held.is_on = False
                    yield from _decoded(held.release() + joined, origin, lines)
                    continue
                record = None if line.isspace() else SCANNER.repair(line)
            if record is not None and record.session_id != session and record.session_id:
                if session:
                    may_sift = held.is_on = False
                    yield from _decoded(held.release(), origin, lines)
                session = record.session_id
                held.session = session.encode()
            if held.openings and not _stands_for(held.openings, record):
                yield from _decoded(held.release(), origin, lines)
            if record is None:
                lines.skip(line)
            elif record.message is not None and record.message.usage is not None and record.type:
                if (time := str(record.timestamp)) < latest:
                    yield from _decoded(held.release(), origin, lines)  # A replay has begun.
                held.asides.clear()
                held.is_on, latest = may_sift, time
                yield record, origin
            elif _is_whole(record, line):
                if not latest and _opens_conversation(record):
                    held.is_on, latest = may_sift, str(record.timestamp)
                yield record, origin
            else:
                lines.skip(line)
        yield from _decoded(held.release(), origin, lines)

    def _counted(self, lines: Lines) -> Iterator[list[bytes]]:
        for batch in lines.batches():
            self._reading.held_bytes += sum(map(len, batch))
            yield batch


def _opens_conversation(record: Record) -> bool:
    """Whether it is a turn that gives the session all that a later one could."""
    is_turn = record.type == "user" and not record.is_meta
    return bool(is_turn and record.session_id and record.cwd and record.timestamp)


def _stands_for(openings: list[bytes], record: Record | None) -> bool:
    """Whether a record states all that these lines do of their request. It takes their time."""
    if not (record and record.type == "assistant" and (message := record.message)):
        return False
    first, counts, request = openings[0], message.usage, record.request_id
    if not (
        (counts and counts.output_tokens)
        and (counts.cache_creation or first.rfind(_CACHE_WRITES) < 0)
        and (not counts.iterations or all(turn.type == "message" for turn in counts.iterations))
        and (at := first.rfind(_TIME)) > _REQUEST_TO_TIME
        and (request and first.find(request.encode(), at - _REQUEST_TO_TIME, at) > 0)
    ):
        return False
    record.opened = first[at + len(_TIME) :].partition(b'"')[0].decode(errors="replace")
    openings.clear()
    return True


def _decoded(held: list[bytes], origin: Origin, lines: Lines) -> Iterator[tuple[Record, Origin]]:
    for line in held:
        if (record := SCANNER.scan(line)) is not None and _is_whole(record, line):
            yield record, origin
        elif joined := split_objects(line):
            yield from _decoded(joined, origin, lines)
        else:
            lines.skip(line)


def _is_whole(record: Record, line: bytes) -> bool:
    if record.type not in CONVERSATION:
        return bool(record.type)
    if (message := record.message) is not None:
        return message.content is not None or message.usage is not None
    # A person's turn that states nothing but its time is not damaged.
    return record.type == "user" and bool(record.timestamp) and b'"message"' not in line
