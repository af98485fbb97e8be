"""Select the lines of a transcript that can affect its token counts, without decoding JSON.

A line is classified by the first object nested in it, in the exact layout that the CLI writes.
A line that matches no known layout is selected, and so is one to which a request was appended.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from stringzilla import contains, find

from wakeline.harnesses.claude_code import tools

TAIL_BYTES = 700
"""An assistant line has its request id and its time in a tail of this length."""

_USER_KEYS = b'"type":"user","message":'
_USER = _USER_KEYS + b'{"role":"user","content":'
_RESULTS = (_USER + b'[{"tool_use_id"', _USER + b'[{"type":"tool_result"')
_USER_KEYS_LENGTH = len(_USER_KEYS)
_STATUS_RECORDS = (
    b'{"type":"hook_progress"',
    b'{"type":"bash_progress"',
    b'{"type":"skill_listing"',
    b'{"type":"deferred_tools_delta"',
    b'{"type":"hook_success"',
    b'{"type":"task_reminder"',
)
_SNAPSHOT = b'{"type":"file-history-snapshot"'
_INNER_RECORD = b'{"message":'
# Every request has this, in any layout, and a quoted one has a backslash in it.
_ASSISTANT = b'assistant"'
_FLAT_STATUS_RECORDS = (b'"type":"system","content"', b'"type":"system","subtype":"turn_duration"')
is_agent_result = re.compile(
    rb'[^[]{,600}"data":\{"message":\{"type":"user",[^[]{,100}\[\{"tool_use_id"'
).match
"""Whether a line is a progress record that holds the result of a sub-agent's call."""

_CALL = b'"type":"tool_use"'
_match_uncounted_block = re.compile(
    rb'(?<="content":)\[\{"type":"(?:text"|thinking"|tool_use","id":"[^"]*","name":"(?!(?:%b)"))'
    % "|".join(tools.COUNTED_TOOLS).encode()
).match
# The lines of one response are identical from this offset to their content.
_AFTER_PARENT_UUID = len('{"parentUuid":"",') + 36
# Few of the CLI's lines are shorter, and those are quickly decoded.
_MIN_LENGTH = 220
_NUL, _BRACE, _CLOSING_BRACE, _BRACKET = b"\0{}["
# The first letter of an object's first key selects the patterns to compare, which saves time.
_ROLE_INITIAL, _TYPE_INITIAL = b"rt"


def select_ranges(lines: list[bytes], session: bytes | None) -> Iterator[tuple[int, int]]:
    """The first and last index of each response. Any other selected line is its own range.

    Skips tool results, status records, and the prompts of `session`. A range ends at a call to
    one of the COUNTED_TOOLS, so only its last line can hold such a call.
    """
    firsts: list[int] = []
    lasts: list[int] = []
    response_prefix = None
    for number, line in enumerate(lines):
        if len(line) < _MIN_LENGTH or (line[-2] != _CLOSING_BRACE and not line.endswith(b"}\r\n")):
            can_skip = False
        elif (inner := line.find(_BRACE, 1)) < 0:
            can_skip = line.startswith(_FLAT_STATUS_RECORDS, line.find(b'"type":"'))
        elif line[inner + 2] == _ROLE_INITIAL:
            start = inner - _USER_KEYS_LENGTH
            can_skip = line.startswith(_RESULTS, start)
            if not can_skip:
                response_prefix = None
                can_skip = session is not None and line.startswith(_USER, start) and session in line
        elif line[inner + 2] == _TYPE_INITIAL:
            can_skip = line.startswith(_STATUS_RECORDS, inner)
        elif line[2] == _TYPE_INITIAL:
            can_skip = line.startswith(_SNAPSHOT)
        elif line.startswith(_INNER_RECORD, inner):
            can_skip = is_agent_result(line) is not None
        else:
            content = line.find(_BRACKET, inner)
            prefix = line[_AFTER_PARENT_UUID:content]
            if prefix == response_prefix and _has_no_counted_call(lines[lasts[-1]], content):
                lasts[-1] = number
            else:
                response_prefix = prefix
                firsts.append(number)
                lasts.append(number)
            continue
        # A crash can leave NUL bytes or half a line, which may hide a request.
        if not can_skip or _NUL in line or contains(line, _ASSISTANT):
            response_prefix = None
            firsts.append(number)
            lasts.append(number)
    return zip(firsts, lasts, strict=True)


def _has_no_counted_call(reply: bytes, content: int) -> bool:
    """Whether the first block is text, thinking or an uncounted call, and no call follows."""
    first = _match_uncounted_block(reply, content)
    return first is not None and find(reply, _CALL, first.end()) < 0
