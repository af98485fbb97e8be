"""Stream the records of an event log through a `Conversation`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from wakeline import jsonl, times
from wakeline.events import Event
from wakeline.harnesses.calls import text_in
from wakeline.harnesses.copilot_cli.conversation import HANDLERS, Conversation
from wakeline.harnesses.copilot_cli.records import DATA, RECORDS, VERSION
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.reading import scan
from wakeline.jsonl import Lines, Problems

_OPENING_RECORDS = 20
_TRUSTED_FOLDER = re.compile(r"Folder (.+) has been added to trusted folders")
_WORKSPACE_CWD = re.compile(r"^cwd: (.+)", re.MULTILINE)


def read(files: Sequence[str], detail: Detail, problems: Problems) -> Iterator[Event]:
    path, *workspace = files
    cwd = _starting_directory(path, workspace)
    conversation = Conversation(_session_by_place(path), cwd, detail)
    lines = Lines(path, problems)
    seen: set[int] = set()
    for line in lines:
        record = scan(RECORDS, line)
        if record is None or not record.type:
            lines.skip(line)
        elif record.type not in HANDLERS:
            conversation.pass_time(times.normalise(record.timestamp))
        elif (data := scan(DATA, bytes(record.data) or b"{}")) is None:
            lines.skip()
        elif record.type == "session.start" and data.version not in (VERSION, None):
            stated = jsonl.encode(data.version)[:20]
            problems.unread(path, f"Copilot CLI events of version {stated}; {VERSION} is known")
            break
        elif not record.id or _is_new(line, seen):
            yield from conversation.take(record, data)
    yield from conversation.finish()


def _is_new(line: bytes, seen: set[int]) -> bool:
    """A record that was written twice counts once."""
    before = len(seen)
    seen.add(hash(line.rstrip()))
    return len(seen) > before


def _session_by_place(path: str) -> str:
    """The session that a file's place names, for a log that has lost its first record."""
    folder, name = os.path.split(os.path.abspath(path))
    stem = name.partition(".jsonl")[0]
    return (os.path.basename(folder) if stem == "events" else stem) or name


def _starting_directory(path: str, workspace: Sequence[str]) -> str | None:
    """Early versions state it only in a file beside the log, or in passing."""
    trusted = None
    for line in islice(Lines(path, Problems()), _OPENING_RECORDS):
        data = (jsonl.decode_object(line) or {}).get("data")
        if isinstance(data, dict) and (cwd := text_in(data.get("context"), "cwd")):
            return cwd
        if text_in(data, "infoType") == "folder_trust":
            trusted = trusted or _TRUSTED_FOLDER.match(text_in(data, "message") or "")
    for description in workspace:
        text = b"\n".join(islice(Lines(description, Problems()), _OPENING_RECORDS))
        if found := _WORKSPACE_CWD.search(text.decode(errors="replace")):
            return found[1].strip().strip("'\"")
    return trusted[1] if trusted else None
