"""Pass over the lines of a rollout that cannot affect its usage, without decoding them.

A line is classified by its start, in the exact layout that Codex writes. Any other is decoded.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from operator import attrgetter

import stringzilla

from wakeline.harnesses.codex.call_tracker import CallTracker
from wakeline.harnesses.codex.event_builder import EventBuilder
from wakeline.harnesses.logs import Detail

LEVELS = (Detail.COUNTS, Detail.USAGE)

_RECORD_START = b'{"timestamp":"'
_TIME = slice(len(_RECORD_START), len(_RECORD_START) + 24)
# The empty group that matches names the kind of line. Only a whole line has a kind.
_match_kind = re.compile(
    rb"""(?:\{"timestamp":".{23}Z",(?:"ordinal":[0-9]++,)?+"type":"(?:
      response_item","payload":\{"(?:
          type":"(?:
              (?:function|custom_tool)_call(?: "(?P<call>) | _output"(?P<output>) )
            | reasoning"(?P<reasoning>)
            | message",(?:"id":"[^"]*+",)?+"role":"
              (?: assistant"(?P<reply>) | user"(?P<user_item>) | developer"(?P<unused_item>) ))
        | id":"rs_(?P<reasoning_by_id>))
    | event_msg","payload":\{"type":"(?:
          exec_command_end"(?P<report>)
        | patch_apply_end"(?P<patch>)
        | agent_message"(?P<reply_event>)
        | user_message"(?P<prompt>)
        | (?:agent_reasoning"|task_started"|web_search_end"|token_count","info":null)(?P<unused>)
        | item_completed","thread_id":"[^"]*+","turn_id":"[^"]*+","item":\{"type":"
          (?: CommandExecution"(?P<report_item>) | AgentMessage"(?P<reply_item>)
            | FileChange"(?P<patch_item>) | Reasoning"(?P<unused_reasoning>) ))
    ).*+(?:(?<=\}\n)|(?<=\}\r\n)))?""",
    re.VERBOSE | re.DOTALL,
).match


class Prefilter:
    """Selects every line until `start` is called."""

    def __init__(self) -> None:
        self._readers: tuple[EventBuilder, CallTracker] | None = None

    def start(self, builder: EventBuilder, calls: CallTracker) -> None:
        self._readers = builder, calls

    def select(self, batches: Iterator[list[bytes]]) -> Iterator[bytes]:
        """The builder must have handled each line before the next is asked for."""
        return chain.from_iterable(self._parts(batches))

    def _parts(self, batches: Iterator[list[bytes]]) -> Iterator[Iterable[bytes]]:
        for lines in batches:
            for taken, line in enumerate(lines, 1):
                yield (line,)
                if self._readers:
                    yield _needed(chain([lines[taken:]], batches), *self._readers)
                    return


def _needed(
    batches: Iterable[list[bytes]], builder: EventBuilder, calls: CallTracker
) -> Iterator[bytes]:
    line = None
    is_needed = True
    for lines in batches:
        for line, kind in zip(lines, kinds_of(lines), strict=False):
            if kind is None:
                is_needed = True
            elif kind == "call":
                if not (is_needed := calls.needs_call(line)):
                    builder.skip_item(line[_TIME], None)
            elif kind == "output":
                is_needed = calls.is_waiting()
            elif kind in ("reply", "reasoning", "reasoning_by_id"):
                is_needed = False
                builder.skip_item(line[_TIME], line if kind == "reply" else builder.last_reply)
            elif kind in ("reply_event", "reply_item"):
                is_needed = False
                builder.skip_reply_event(line[_TIME])
            elif kind in ("report", "report_item"):
                is_needed = calls.wants_edits and calls.needs_call(line)
            elif kind in ("patch", "patch_item"):
                is_needed = calls.wants_edits
            elif kind == "user_item":
                is_needed = builder.speaks_for_session and not builder.has_prompt_events
            else:
                is_needed = kind == "prompt" and builder.speaks_for_session
            if is_needed:
                yield line
    if line and not is_needed:  # It has the time at which the session ends.
        yield line


def kinds_of(lines: list[bytes]) -> Iterable[str | None]:
    """A crash can leave half a line with the next record appended. Then no line has a kind."""
    if max(map(stringzilla.find, lines, repeat(_RECORD_START), repeat(1)), default=-1) > 0:
        return repeat(None)
    return list(map(attrgetter("lastgroup"), map(_match_kind, lines)))
