"""Small builders of Claude Code transcripts and of format-1 traces."""

import itertools
import re
from datetime import UTC, datetime, timedelta

from tests.support import write_lines

EPOCH = datetime(2026, 3, 1, 10, tzinfo=UTC)
_ids = itertools.count(1)


def at(seconds):
    """The stamp of a moment so many seconds after ten o'clock."""
    moment = EPOCH + timedelta(seconds=seconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def usage(fresh=1, written=0, read=0, output=1, **more):
    return {
        "input_tokens": fresh,
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
        "output_tokens": output,
        **more,
    }


def text(words):
    return {"type": "text", "text": words}


def use(name, call=None, **arguments):
    call = call or f"toolu_{next(_ids)}"
    return {"type": "tool_use", "id": call, "name": name, "input": arguments}


class Transcript:
    """A Claude Code transcript. Each record comes one second after the last, unless told."""

    def __init__(self, session="session-1", cwd=None, start=0, **common):
        self.session, self.cwd, self.clock = session, cwd and str(cwd), start - 1
        self.common = common
        self.records = []

    def add(self, kind, after=1, **fields):
        self.clock += after
        record = {"type": kind, "sessionId": self.session, "uuid": f"uuid-{next(_ids)}"}
        record |= {"timestamp": at(self.clock), **({"cwd": self.cwd} if self.cwd else {})}
        self.records.append(record | self.common | fields)
        return self.records[-1]

    def prompt(self, content="Fix it", **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def reply(self, *blocks, id="", tokens=None, stop="end_turn", model="model-1", **fields):
        message = {"id": f"msg_{next(_ids)}" if id == "" else id, "model": model}
        message |= {"role": "assistant", "content": list(blocks or [text("Done.")])}
        message |= {"stop_reason": stop, "usage": tokens or usage()}
        return self.add("assistant", message=message, **fields)

    def result(self, call, content="", error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": error}
        return self.prompt([block], **fields)

    def call(self, name, content="", error=False, took=1, **arguments):
        """A request with one call, and its result."""
        block = use(name, **arguments)
        self.reply(block)
        return self.result(block["id"], content, error, after=took)

    def copy_from(self, other, stated=False):
        """Take over another session's records, as a fork does."""
        for record in other.records:
            is_stated = stated and record["type"] == "assistant"
            origin = {"requestSessionId": other.session} if is_stated else {}
            self.records.append(origin | record | {"sessionId": self.session})
        return self

    def write(self, path):
        return write_lines(path, self.records)

    def save(self, machine, folder=None, name=None):
        """Put it where Claude Code would."""
        name = name or f"{self.session}.jsonl"
        return self.write(project_folder(machine, folder) / name)


def project_name(directory):
    return re.sub("[^A-Za-z0-9]", "-", str(directory))


def project_folder(machine, folder=None):
    return machine.home / ".claude" / "projects" / (folder or project_name(machine.checkout))


def event(name, seconds=None, session="task", source="other", via="log", **attrs):
    """One line of a format-1 trace."""
    ts = None if seconds is None else at(seconds)
    head = {"v": 1, "ts": ts, "session": session, "source": source, "via": via}
    return head | {"event": name, "attrs": attrs}
