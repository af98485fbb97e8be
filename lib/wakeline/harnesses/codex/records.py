"""The fields of a rollout that are read. Long texts stay undecoded until they are wanted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from wakeline.harnesses.calls import text_in
from wakeline.harnesses.codex.threads import is_old_format
from wakeline.io import jsonl, textfiles
from wakeline.io.decoding import DECODE_ERRORS, Count, Raw, RecordDecoder, Struct, decode_lenient


class Usage(Struct, frozen=True, gc=False):
    """Input includes cache reads and writes, and output includes reasoning."""

    input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count | None = None


class Counters(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Duration(Struct, gc=False):
    secs: Count = 0
    nanos: Count = 0


class Git(Struct, gc=False):
    branch: str | None = None


class Settings(Struct, gc=False):
    service_tier: str | None = None


class Payload(Struct, gc=False):
    """The payloads of all kinds of record, and the items in them, which share many fields."""

    type: str | None = None
    id: str | None = None
    turn_id: str | None = None
    thread_id: str | None = None
    item: Payload | None = None

    # A thread and its settings.
    timestamp: str | None = None
    cwd: str | None = None
    cli_version: str | None = None
    model: str | None = None
    source: Any = None
    git: Git | None = None
    thread_name: str | None = None
    thread_settings: Settings | None = None
    service_tier: str | None = None
    agent_role: str | None = None
    history_mode: str | None = None
    history_base: Any = None
    subagent_history_start_ordinal: int | None = None

    # Requests.
    info: Counters | None = None
    usage: Usage | None = None
    response_id: str | None = None
    compaction_response_id: str | None = None

    # Messages and the ends of turns.
    role: str | None = None
    kind: str | None = None
    content: Raw = Raw()
    message: Raw = Raw()
    reason: str | None = None
    error: Raw = Raw()
    user_facing_hint: str | None = None
    review_output: Raw = Raw()

    # Calls as the model sees them.
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Raw = Raw()
    input: Raw = Raw()
    action: Raw = Raw()
    output: Raw = Raw()

    # Run reports: Codex's own account of how a call ran.
    status: str | None = None
    success: bool | None = None
    exit_code: int | None = None
    command: Raw = Raw()
    aggregated_output: Raw = Raw()
    changes: Raw = Raw()
    server: str | None = None
    tool: str | None = None
    invocation: Raw = Raw()
    result: Raw = Raw()
    duration: Duration | None = None
    started_at_ms: int | None = None
    agent_thread_id: str | None = None


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str | float | None = None
    ordinal: int | None = None
    payload: Payload | None = None


_DECODER = RecordDecoder(
    Record, ("info", "usage", *Counters.__struct_fields__, *Usage.__struct_fields__, "exit_code")
)
_PREFIX_BY_TYPE = {"event_msg": "event.", "response_item": ""}
_TYPES_WITHOUT_SUBTYPE = ("session_meta", "turn_context", "token_usage_record", "compacted")

Entry = tuple[str, Payload, Record]
"""A record's kind, its payload and the record. An event's kind starts with `event.`."""


def entries(
    path: str,
    problems: jsonl.Problems,
    select: Callable[[Iterator[list[bytes]]], Iterator[bytes]] = chain.from_iterable,
) -> Iterator[Entry]:
    """The undamaged records of a rollout, of the types that are read."""
    lines, decode = jsonl.Lines(path, problems), _DECODER.decode
    is_known_format = False
    for line in select(lines.batches()):
        try:
            record: Record | None = decode(line)
        except DECODE_ERRORS:
            record = _DECODER.repair(line)
        if record is None or not (record_type := record.type):
            if not is_known_format and _has_old_format(path, line):
                problems.unread(path, "a rollout in a format from before Codex 0.39")
                return
            lines.skip(line)
        elif (payload := record.payload) and record_type in _PREFIX_BY_TYPE and payload.type:
            is_known_format = True
            yield _PREFIX_BY_TYPE[record_type] + payload.type, payload, record
        elif payload and record_type in _TYPES_WITHOUT_SUBTYPE:
            is_known_format = True
            yield record_type, payload, record
        elif record_type in _PREFIX_BY_TYPE or record_type in _TYPES_WITHOUT_SUBTYPE:
            lines.skip(line)
    if not is_known_format and path not in problems and textfiles.size_of(path):
        problems.unread(path, "not a rollout in a known format")


def payload_of(line: bytes) -> Payload | None:
    record = _DECODER.scan(line)
    return record.payload if record else None


def _has_old_format(path: str, line: bytes) -> bool:
    record = jsonl.decode_object(line)
    if line.strip() == b"{":
        record = jsonl.read_document(path, jsonl.Problems())
    return isinstance(record, dict) and is_old_format(record)


def texts_of(raw: Raw) -> list[str]:
    """The texts of a field that is a string, a part or a list of parts."""
    if not (content := decode_lenient(raw)):
        return []
    if isinstance(content, str):
        return [content]
    parts = content if isinstance(content, list) else [content]
    texts = (part if isinstance(part, str) else text_in(part, "text", "content") for part in parts)
    return [text for text in texts if text]
