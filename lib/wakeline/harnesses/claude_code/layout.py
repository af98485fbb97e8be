"""Pick out the lines of a transcript that can bear on its figures, without decoding any.

It knows lines only as the CLI lays them out. Any other is picked, and so costs only time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from wakeline.harnesses.claude_code import tools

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


def pick(lines: list[bytes], session: bytes | None) -> Iterator[tuple[int, int]]:
    """The numbers of the first and the last line of each response, and twice that of any other.

    Results and notes are passed over, and so are the prompts that name `session`. A response is
    cut after a measured call, so only its last line can hold one.
    """
    firsts: list[int] = []
    lasts: list[int] = []
    response_at = -1
    for number, line in enumerate(lines):
        if len(line) < _SHORTEST or (line[-2] != _BRACE and not line.endswith(_CRLF_END)):
            at = -1
        elif line[(at := line.find(_LIST)) - _TO_T] != _T_OF_CONTENT:
            at, type_at = -1, line.find(_TYPE)
            if (line.startswith(_NOTES, type_at) or _is_prompt_of(session, line, type_at)) and (
                len(line) < _TAIL or line.rfind(_REPLY, -_TAIL) < 0
            ):
                continue
        elif line[at - _TO_R] == _R_OF_USER:
            type_at = at - _TO_USER
            if (
                line.startswith(_RESULTS, type_at) or _is_prompt_of(session, line, type_at)
            ) and line.rfind(_REPLY, -_TAIL) < 0:
                continue
        elif (
            at == response_at
            and line.startswith((before := lines[lasts[-1]])[_PAST_PARENT:at], _PAST_PARENT)
            and _is_unmeasured_block(before, at)
        ):
            lasts[-1] = number
            continue
        response_at = at
        firsts.append(number)
        lasts.append(number)
    return zip(firsts, lasts, strict=True)


def _is_prompt_of(session: bytes | None, line: bytes, type_at: int) -> bool:
    return session is not None and line.startswith(_USER, type_at) and session in line
