"""Pick out the lines of a transcript that can bear on its figures, without decoding any.

A line is told by the first object inside it, as the CLI lays that out. Any other line is picked.
So is a record that was appended to the stump of another, since it is that first object itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from wakeline.harnesses.claude_code import tools

TAIL = 700
"""Nearly all replies state their request, type and time this near their end, and are longer."""

_USER_KEYS = b'"type":"user","message":'
_USER = _USER_KEYS + b'{"role":"user","content":'
_RESULTS = (_USER + b'[{"tool_use_id"', _USER + b'[{"type":"tool_result"')
_TO_USER = len(_USER_KEYS)
_NOTES = (
    b'{"type":"hook_progress"',
    b'{"type":"bash_progress"',
    b'{"type":"skill_listing"',
    b'{"type":"deferred_tools_delta"',
    b'{"type":"hook_success"',
    b'{"type":"task_reminder"',
)
_SNAPSHOT = b'{"type":"file-history-snapshot"'
_REPLY = b'"type":"assistant"'
_FLAT_NOTES = (b'"type":"system","content"', b'"type":"system","subtype":"turn_duration"')

_CALL = b'"type":"tool_use"'
_opens_unmeasured = re.compile(
    rb'(?<="content":)\[\{"type":"(?:text"|thinking"|tool_use","id":"[^"]*","name":"(?!(?:%b)"))'
    % "|".join(tools.MEASURED).encode()
).match
# From here to their content, the lines of one response are the same.
_PAST_PARENT = len('{"parentUuid":"",') + 36
# Few of the CLI's lines are shorter, and those are quickly decoded.
_SHORTEST = 220
_NUL, _BRACE, _CLOSING_BRACE, _BRACKET = b"\0{}["
# The initial of an object's first key says which comparison is worth its time.
_ROLE_INITIAL, _TYPE_INITIAL = b"rt"


def pick(lines: list[bytes], session: bytes | None) -> Iterator[tuple[int, int]]:
    """The first and the last line of each response, by number. Any other line stands alone.

    Asides are passed over: results, notes, and the prompts that name `session`. A response is
    cut after a measured call, so only its last line can hold one.
    """
    firsts: list[int] = []
    lasts: list[int] = []
    response = None
    for number, line in enumerate(lines):
        if len(line) < _SHORTEST or (line[-2] != _CLOSING_BRACE and not line.endswith(b"}\r\n")):
            is_aside = False
        elif (inner := line.find(_BRACE, 1)) < 0:
            is_aside = line.startswith(_FLAT_NOTES, line.find(b'"type":"'))
        elif line[inner + 2] == _ROLE_INITIAL:
            start = inner - _TO_USER
            is_aside = line.startswith(_RESULTS, start)
            if not is_aside:
                response = None
                is_aside = session is not None and line.startswith(_USER, start) and session in line
        elif line[inner + 2] == _TYPE_INITIAL:
            is_aside = line.startswith(_NOTES, inner)
        elif line[2] == _TYPE_INITIAL:
            is_aside = line.startswith(_SNAPSHOT)
        else:
            content = line.find(_BRACKET, inner)
            envelope = line[_PAST_PARENT:content]
            if envelope == response and _is_unmeasured(lines[lasts[-1]], content):
                lasts[-1] = number
            else:
                response = envelope
                firsts.append(number)
                lasts.append(number)
            continue
        # A crash leaves zeros or half a line, and can so have cost a request.
        if not is_aside or _NUL in line or (len(line) > TAIL and line.rfind(_REPLY, -TAIL) > 0):
            response = None
            firsts.append(number)
            lasts.append(number)
    return zip(firsts, lasts, strict=True)


def _is_unmeasured(reply: bytes, content: int) -> bool:
    """Whether its first block bears on no figure, and no call follows that on the line."""
    first = _opens_unmeasured(reply, content)
    return first is not None and reply.find(_CALL, first.end()) < 0
