"""The fields of a chat that are read, from JSON lines or from the older single document."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Raw, Struct, field

from wakeline import jsonl
from wakeline.harnesses.reading import scan
from wakeline.harnesses.scanning import Count, Scanner

DOCUMENT = "the single document of earlier versions"
HISTORY = "a restatement of what the model is to be sent"


class Tokens(Struct, gc=False):
    """Input includes what was cached, but not `tool`; output does not include `thoughts`."""

    input: Count | None = None
    cached: Count | None = None
    tool: Count | None = None
    output: Count | None = None
    thoughts: Count | None = None


class Call(Struct, rename="camel", gc=False):
    id: str | None = None
    name: str | None = None
    args: Raw = Raw()
    status: str | None = None
    result: Raw = Raw()
    timestamp: str | float | None = None
    agent_id: str | None = None


class Record(Struct, rename="camel", gc=False):
    """A header, a message or a change to the chat."""

    session_id: str | None = None
    start_time: str | float | None = None
    kind: str | None = None
    directories: list[str] | None = None
    messages: list[Raw] | None = None

    id: str | None = None
    type: str | None = None
    timestamp: str | float | None = None
    content: Raw = Raw()
    display_content: Raw = Raw()
    model: str | None = None
    tokens: Tokens | None = None
    tool_calls: list[Call] | None = None

    update: Record | None = field(default=None, name="$set")
    patch: Raw = field(default=Raw(), name="$patch")
    rewind: Raw = field(default=Raw(), name="$rewindTo")

    # The reader's own notes, under names that no record has.
    size: int = field(default=0, name=" size")
    listed_in: str | None = field(default=None, name=" listed in")
    """DOCUMENT or HISTORY, for a message that has no line of its own."""


_SCANNER = Scanner(Record, ("tokens", "toolCalls", "messages", *Tokens.__struct_fields__))
_LARGEST_DOCUMENT = 256 << 20


def records(path: str, problems: jsonl.Problems) -> Iterator[Record]:
    """The sound records of a chat. Messages that a record lists follow it."""
    lines = jsonl.Lines(path, problems)
    understood = False
    for line in _lines_or_document(lines):
        record = _decode(line)
        if record is None or not (_is_message(record) or _is_about_chat(record)):
            lines.skip(line)
            continue
        understood = True
        yield record
        for raw in (record.update or record).messages or ():
            if (message := _decode(bytes(raw))) and _is_message(message):
                message.listed_in = HISTORY if record.update else DOCUMENT
                yield message
            else:
                lines.skip()
    if not understood and path in problems and not jsonl.is_unread(problems[path]):
        problems.unread(path, "not a chat in a known format")


def _lines_or_document(lines: jsonl.Lines) -> Iterator[bytes]:
    remaining = filter(bytes.strip, lines)
    first = next(remaining, b"")
    if first.strip() == b"{" and not next(remaining, b"").startswith(b"{"):
        yield jsonl.read_bytes(lines.path, _LARGEST_DOCUMENT)
    else:
        yield from lines


def _decode(line: bytes) -> Record | None:
    record = scan(_SCANNER, line)
    if record is not None:
        record.size = len(line)
    return record


def _is_message(record: Record) -> bool:
    return bool(record.type and (record.id or record.content or record.tokens or record.tool_calls))


def _is_about_chat(record: Record) -> bool:
    is_header = record.type is None and (record.session_id or record.messages)
    return bool(is_header or record.update or record.patch or record.rewind)
