"""Tell what the lines of a transcript are without decoding them.

It knows lines only as the CLI lays them out. Any other is of no kind, and so gets decoded.
"""

from __future__ import annotations

import re
from typing import NewType

from wakeline.harnesses.claude_code import tools

Kind = NewType("Kind", str)
# Not an Enum, whose members take longer to look up than most of these tests do.
ASIDE = Kind("a call's result, or a note")
PROMPT = Kind("any other turn of the user")
OPENING = Kind("a block that is no measured call, right ahead of another of the same response")

# The first list in a turn is its content. Two letters ahead of it say which test is worth making.
_LIST = ord("[")
_T_OF_CONTENT, _TO_T = ord("t"), len('t":')
_R_OF_USER, _TO_R = ord("r"), len('r","content":')
_USER = b'"type":"user","message":{"role":"user","content":'
_RESULTS, _TO_USER = (_USER + b'[{"tool_use_id"', _USER + b'[{"type":"tool_result"'), len(_USER)
_is_unmeasured_block = re.compile(
    rb'\[\{"type":"(?:text"|thinking"|tool_use","id":"[^"]*","name":"(?!(?:%b)"))'
    % "|".join(tools.MEASURED).encode()
).match
# From here to their content, the lines of one response are the same.
_PAST_PARENT = len('{"parentUuid":"",') + 36

# A line without such a list is told by how it goes on from its first type.
_TYPE = b'"type":"'
_NOTES = (
    b'"type":"progress","data":{"type":"hook_progress"',
    b'"type":"progress","data":{"type":"bash_progress"',
    b'"type":"file-history-snapshot"',
    b'"type":"system","content"',
    b'"type":"system","subtype":"turn_duration"',
    b'"type":"system","subtype":"stop_hook_summary"',
    b'"type":"skill_listing"',
    b'"type":"deferred_tools_delta"',
    b'"type":"hook_success"',
)

# A request that was appended to a half-written line must be reported as lost. Nearly all state
# their type this near their end.
_REPLY, _TAIL = b'"type":"assistant"', 700
_BRACE, _CRLF_END = ord("}"), b"}\r\n"
# Few of the CLI's lines are shorter, and those are quickly decoded.
_SHORTEST = 220


def kinds_of(lines: list[bytes]) -> list[Kind | None]:
    kinds: list[Kind | None] = []
    block, block_at = b"", 0
    for line in lines:
        kind = None
        if len(line) < _SHORTEST or not (line[-2] == _BRACE or line.endswith(_CRLF_END)):
            pass
        elif line[(at := line.find(_LIST)) - _TO_T] != _T_OF_CONTENT:
            if line.startswith(_NOTES, at := line.find(_TYPE)):
                kind = ASIDE
            elif line.startswith(_USER, at):
                kind = PROMPT
        elif line[at - _TO_R] != _R_OF_USER:
            if (
                at == block_at
                and line.startswith(block[_PAST_PARENT:at], _PAST_PARENT)
                and _is_unmeasured_block(block, at)
            ):
                kinds[-1] = OPENING
            block, block_at = line, at
            kinds.append(None)
            continue
        elif line.startswith(_RESULTS, at - _TO_USER):
            kind = ASIDE
        elif line.startswith(_USER, at - _TO_USER):
            kind = PROMPT
        block_at = 0
        if kind is not None and len(line) > _TAIL and line.rfind(_REPLY, -_TAIL) > 0:
            kind = None
        kinds.append(kind)
    return kinds
