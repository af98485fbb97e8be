"""Decode the records of an event log, and pass them to an `EventBuilder`."""

from __future__ import annotations

from collections.abc import Iterator

from wakeline.harnesses.copilot_cli.event_builder import HANDLERS, EventBuilder
from wakeline.harnesses.copilot_cli.header import read_header
from wakeline.harnesses.copilot_cli.records import DATA, RECORDS, VERSION, Data, Record
from wakeline.harnesses.logs import Detail, Log
from wakeline.harnesses.truncate import truncate_long_strings
from wakeline.io import jsonl
from wakeline.io.jsonl import Lines, Problems
from wakeline.trace.events import Event

_KNOWN_VERSIONS = (VERSION, str(VERSION), None)
_TOOL_RECORDS_WITHOUT_CALLS = (
    *("tool.execution_partial_result", "tool.execution_progress"),
    *("tool.shell_output", "tool.user_requested"),
)


def read(log: Log, detail: Detail, problems: Problems) -> Iterator[Event]:
    path, *workspace = log.files
    header = read_header(path, workspace)
    builder = EventBuilder(header, detail)
    lines = Lines(path, problems)
    seen: set[int] = set()
    for number, line in enumerate(lines):
        record = RECORDS.scan(line)
        if record is None or not record.type:
            lines.skip(line)
        elif record.type not in HANDLERS and not _may_be_call(record.type):
            builder.note_time(record)
        elif (data := _data_of(record, detail)) is None:
            lines.skip()
        elif record.type == "session.start" and data.version not in _KNOWN_VERSIONS:
            stated = jsonl.encode(data.version)[:20]
            problems.unread(path, f"Copilot CLI events of version {stated}; {VERSION} is known")
            break
        elif number < header.copied_lines and record.type != "session.start":
            builder.add_copied_record(data)
        elif not record.id or _is_new(line, seen):
            yield from builder.add_record(record, data)
    yield from builder.finish()


def _may_be_call(unhandled_type: str) -> bool:
    return unhandled_type.startswith("tool.") and unhandled_type not in _TOOL_RECORDS_WITHOUT_CALLS


def _data_of(record: Record, detail: Detail) -> Data | None:
    if record.type == "tool.execution_complete" and detail < Detail.EFFECTS:
        record.data = truncate_long_strings(record.data)
    return DATA.scan(record.data or b"{}")


def _is_new(line: bytes, seen: set[int]) -> bool:
    """A record that was written twice counts once."""
    before = len(seen)
    seen.add(hash(line.rstrip()))
    return len(seen) > before
