"""Decode only the lines of a transcript that a low level of detail needs.

The other lines are buffered, because they may hold the first or last time of a session. The buffer
is dropped at the next request of the same session, so most of a file is never decoded.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from itertools import chain, filterfalse

from stringzilla import contains, rfind

from wakeline.harnesses.claude_code import line_patterns
from wakeline.harnesses.claude_code.records import (
    CONVERSATION,
    DECODER,
    ApiMessage,
    Record,
    is_complete,
)
from wakeline.harnesses.claude_code.responses import API_ID_PREFIX
from wakeline.harnesses.claude_code.sessions import FileContext
from wakeline.harnesses.logs import Detail
from wakeline.io.decoding import DECODE_ERRORS

LEVELS = (Detail.COUNTS, Detail.USAGE)

_TIME, _CACHE_WRITES = b'"timestamp":"', b'"cache_creation"'
_MAX_BUFFERED_BYTES = 8 << 20
_NO_RECORD = Record()

DecodeLines = Callable[[Iterable[bytes]], Iterator[tuple[Record, FileContext]]]


def needed_records(
    batches: Iterator[list[bytes]],
    detail: Detail,
    pending_launches: Collection[str],
    context: FileContext,
    decode_lines: DecodeLines,
) -> Iterator[tuple[Record, FileContext]]:
    """Yield the needed records. After a damaged line or a second session id, yield them all.

    So too after a sub-agent's response whose id may be reused, since only the results between such
    responses tell them apart. Few lines are skipped while a launch is pending, since most can link
    a sub-agent to it.
    """
    session, latest, rest = yield from _up_to_first_turn(batches, decode_lines)
    skip_prompts_of = session.encode() if session and detail is Detail.COUNTS else None
    decode = DECODER.decode
    buffered: list[bytes] = []
    latest_id = None
    for lines in chain([rest], batches):
        start = 0
        for first, last in line_patterns.select_ranges(lines, skip_prompts_of):
            try:
                record = decode(lines[last])
            except DECODE_ERRORS:
                record = _NO_RECORD
            is_request = bool(record.type and record.message and record.message.usage)
            if (record.session_id != session and record.session_id) or not (
                is_request or (is_complete(record, lines[last]) and not _is_relayed(record))
            ):
                unread = chain(lines[start:], chain.from_iterable(batches))
                yield from decode_lines(chain(buffered, unread))
                return
            is_replay = may_reuse_id = False
            if is_request:
                time = record.timestamp if type(record.timestamp) is str else ""
                is_replay, latest = time <= latest, time
                if not record.request_id and record.message:
                    # Only the lines between two responses with one id tell them apart.
                    may_reuse_id, latest_id = record.message.id == latest_id, record.message.id
            is_enough = first == last or _copy_first_line_time(lines[first], record)
            if pending_launches or is_replay or may_reuse_id or not is_enough:
                record.first_line_time = None
                buffered += lines[start:last]
                if _agent_message(record):
                    buffered[:] = filterfalse(line_patterns.is_agent_result, buffered)
                yield from decode_lines(buffered)
                buffered.clear()
            elif is_request:
                buffered.clear()
            else:
                buffered += lines[start:last]
            start = last + 1
            yield record, context
        buffered += lines[start:]
        if sum(map(len, buffered)) > _MAX_BUFFERED_BYTES:
            yield from decode_lines(buffered)
            buffered.clear()
    yield from decode_lines(buffered)


def _up_to_first_turn(
    batches: Iterator[list[bytes]], decode_lines: DecodeLines
) -> Generator[tuple[Record, FileContext], None, tuple[str | None, str, list[bytes]]]:
    """Yield the records up to the first turn. Return its session, its time and the unread lines."""
    turn = _NO_RECORD
    rest: list[bytes] = []

    def lines() -> Iterator[bytes]:
        for batch in batches:
            for line in (unread := iter(batch)):
                yield line
                if turn is not _NO_RECORD:
                    rest.extend(unread)
                    return

    for record, context in decode_lines(lines()):
        yield record, context
        if _starts_session(record):
            turn = record
    return turn.session_id, str(turn.timestamp), rest


def _starts_session(record: Record) -> bool:
    """Whether the record is a turn that gives the session's id, directory and start time."""
    is_turn = record.type in CONVERSATION and not record.is_meta
    return bool(is_turn and record.session_id and record.cwd and record.timestamp)


def _agent_message(record: Record) -> ApiMessage | None:
    """The message of a sub-agent that a progress record holds."""
    inner = record.data and record.data.message
    return inner.message if type(inner) is Record else None


def _is_relayed(record: Record) -> bool:
    """Whether it holds a sub-agent's response with an id that is not the API's own."""
    message = _agent_message(record)
    return bool(message and message.id and not message.id.startswith(API_ID_PREFIX))


def _copy_first_line_time(first_line: bytes, record: Record) -> bool:
    """Copy the first line's timestamp to the last record of the response.

    Return False if the first line is of another request, or has data that the record lacks.
    """
    counts, request = record.message and record.message.usage, record.request_id
    if not (counts and counts.output_tokens and request and record.type == "assistant"):
        return False
    tail = first_line[-line_patterns.TAIL_BYTES :]
    start = rfind(tail, _TIME) + len(_TIME)
    if (
        start < len(_TIME)
        or not contains(tail, request.encode())
        or (not counts.cache_creation and contains(first_line, _CACHE_WRITES))
        or (counts.iterations and any(each.type != "message" for each in counts.iterations))
    ):
        return False
    record.first_line_time = tail[start:].partition(b'"')[0].decode(errors="replace")
    return True
