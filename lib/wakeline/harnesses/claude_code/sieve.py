"""Decode only the lines of a transcript that a low level of detail needs.

The others are held back, and dropped when the next request shows that they neither began nor
ended a session. Most of the bytes go that way.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from wakeline.harnesses.claude_code.layout import OPENING, PROMPT, kinds_of
from wakeline.harnesses.claude_code.records import SCANNER, Record, is_whole
from wakeline.harnesses.claude_code.sessions import Origin
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.scanning import FAILURES

LEVELS = (Detail.COUNTS, Detail.USAGE)

_TIME, _CACHE_WRITES = b'"timestamp":"', b'"cache_creation"'
# A line names its request this near its end. One that was appended to half a line is longer.
_REQUEST_TO_END = 700
_MOST_HELD_BYTES = 8 << 20
_DAMAGED = Record()


def sift(
    batches: Iterator[list[bytes]],
    detail: Detail,
    launches: Collection[str],
    origin: Origin,
    decode_each: Callable[[Iterable[bytes]], Iterator[tuple[Record, Origin]]],
) -> Iterator[tuple[Record, Origin]]:
    """The records that are needed. After damage, or in a second session, that is all of them.

    Nothing is held ahead of the first turn, nor while there are `launches`: any line may then
    tie a sub-agent to one.
    """
    decode, holds_prompts = SCANNER.decode, detail is Detail.COUNTS
    stands_for = _has_counts_of if detail is Detail.COUNTS else _takes_place_of
    held: list[bytes] = []
    session, latest, opening = "", "", b""
    for batch in batches:
        lines = iter(batch)
        for line, kind in zip(lines, kinds_of(batch), strict=True):
            if (
                kind is not None
                and latest
                and not launches
                and (kind is not PROMPT or (holds_prompts and session.encode() in line))
            ):
                if kind is OPENING and not opening:
                    opening = line
                held.append(line)
                continue

            try:
                record = decode(line)
            except FAILURES:
                record = _DAMAGED
            session = session or record.session_id or ""
            is_request = record.message and record.message.usage and record.type
            if (record.session_id != session and record.session_id) or not (
                is_request or is_whole(record, line)
            ):
                yield from decode_each(chain(held, [line], lines, chain.from_iterable(batches)))
                return

            if opening and not stands_for(opening, record):
                yield from decode_each(held)
                held.clear()
            if is_request:
                if (time := str(record.timestamp)) < latest:
                    yield from decode_each(held)  # A replay has begun.
                held.clear()
                latest = time
            elif not latest and _opens_conversation(record):
                latest = str(record.timestamp)
            opening = b""
            yield record, origin
        if held and sum(map(len, held)) > _MOST_HELD_BYTES:
            yield from decode_each(held)
            held.clear()
    yield from decode_each(held)


def _opens_conversation(record: Record) -> bool:
    """Whether it is a turn that gives the session all that a later one could."""
    is_turn = record.type == "user" and not record.is_meta
    return bool(is_turn and record.session_id and record.cwd and record.timestamp)


def _has_counts_of(opening: bytes, record: Record) -> bool:
    """Whether a record is a later line of the same request, with counts that replace these."""
    counts, request = record.message and record.message.usage, record.request_id
    return bool(
        (counts and counts.output_tokens and record.type == "assistant")
        and (request and opening.rfind(request.encode(), -_REQUEST_TO_END) > 0)
    )


def _takes_place_of(opening: bytes, record: Record) -> bool:
    """Whether it also states the rest of what a request's first line does. It takes its time."""
    counts = record.message and record.message.usage
    start = opening.rfind(_TIME, -_REQUEST_TO_END) + len(_TIME)
    if not (
        (counts and _has_counts_of(opening, record) and start >= len(_TIME))
        and (counts.cache_creation or _CACHE_WRITES not in opening)
        and all(turn.type == "message" for turn in counts.iterations or ())
    ):
        return False
    record.opened = opening[start:].partition(b'"')[0].decode(errors="replace")
    return True
