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
_TIME_WIDTH, _QUOTE = len("2026-03-01T09:59:02.120Z"), ord('"')
# A line names its request no further ahead of its time than this.
_REQUEST_TO_TIME = 300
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

            time = str(record.timestamp)
            # A request that is older than the one before it begins a replay.
            if (opening and not _stands_for(opening, record)) or (is_request and time < latest):
                yield from decode_each(held)
                held.clear()
            if is_request or (not latest and _opens_conversation(record)):
                latest = time
                held.clear()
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


def _stands_for(opening: bytes, record: Record) -> bool:
    """Whether a record states all that its response's first line does. It takes that one's time."""
    if record.type != "assistant" or (message := record.message) is None:
        return False
    counts, request = message.usage, record.request_id
    at = opening.rfind(_TIME)
    start = at + len(_TIME)
    end = start + _TIME_WIDTH
    if not (
        (counts and counts.output_tokens)
        and (counts.cache_creation or opening.rfind(_CACHE_WRITES) < 0)
        and (not counts.iterations or all(turn.type == "message" for turn in counts.iterations))
        and (at > _REQUEST_TO_TIME and end < len(opening) and opening[end] == _QUOTE)
        and (request and opening.rfind(request.encode(), at - _REQUEST_TO_TIME, at) > 0)
    ):
        return False
    record.opened = opening[start:end].decode("latin-1")
    return True
