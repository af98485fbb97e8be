"""Hold back the lines of a transcript that a level of detail can do without, undecoded.

It knows lines only as the CLI lays them out. Any other passes, and so costs only time.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from wakeline.harnesses.logs import Detail

# A line is told by how it goes on from its first type.
_TYPE = b'"type":"'
_USER = b'"type":"user","message":{"role":"user",'
_RESULTS = (_USER + b'"content":[{"tool_use_id"', _USER + b'"content":[{"type":"tool_result"')
_NOTES = (
    b'"type":"progress","data":{"type":"hook_progress"',
    b'"type":"progress","data":{"type":"bash_progress"',
    b'"type":"progress","data":{"message":{"type":"user"',
    b'"type":"file-history-snapshot"',
    b'"type":"system","subtype":"turn_duration"',
    b'"type":"system","subtype":"stop_hook_summary"',
    b'"type":"skill_listing"',
    b'"type":"deferred_tools_delta"',
    b'"type":"hook_success"',
)
_BLOCKS = b'"type":"message","role":"assistant","content":['
_PROSE = (_BLOCKS + b'{"type":"thinking"', _BLOCKS + b'{"type":"text"')
_NO_PROMPTS = (*_RESULTS, *_NOTES)
_KINDS = {Detail.COUNTS: (_USER, *_PROSE, *_NOTES), Detail.USAGE: (*_RESULTS, *_PROSE, *_NOTES)}
# Of all these, only prose has a type with this initial; a second comparison would take longer.
_INITIAL, _OF_MESSAGE = len(_TYPE), ord("m")
# From here to their type, the lines of one response are the same.
_PAST_PARENT = len('{"parentUuid":"",') + 36

# A request that was appended to a half-written line must be reported as lost. Nearly all show
# their usage this near their end.
_USAGE, _TAIL = b'"input_tokens"', 1300
_LINE_ENDS = (b"}\n", b"}\r\n")
# Few of the CLI's lines are shorter, and those are quickly decoded.
_SHORTEST = 220
_MOST_HELD_BYTES = 8 << 20


def suits(detail: Detail) -> bool:
    return detail in _KINDS


class Sieve:
    """Its user switches it on, and empties the two lists."""

    __slots__ = ("_kinds", "_launches", "asides", "is_on", "openings", "session")

    def __init__(self, detail: Detail, launches: Collection[str]) -> None:
        """Nothing is held while there are `launches`: any line may tie a sub-agent to one."""
        self._kinds, self._launches = _KINDS.get(detail, ()), launches
        self.is_on = False
        self.session = b""
        """A prompt that does not name this one passes."""
        self.asides: list[bytes] = []
        """Results, notes and prompts: most of the bytes, and none of the usage."""
        self.openings: list[bytes] = []
        """The prose that came just ahead of the line at hand, in the same response."""

    def release(self) -> list[bytes]:
        """All that is held, for when it turns out to be needed."""
        lines, self.asides, self.openings = self.asides + self.openings, [], []
        return lines

    def sift(self, batches: Iterable[list[bytes]]) -> Iterator[bytes]:
        kinds, prose, envelope = self._kinds, b"", b""
        for batch in batches:
            for line in batch:
                if prose:
                    if line.startswith(envelope, _PAST_PARENT):
                        self.openings.append(prose)
                    else:
                        yield prose
                    prose = b""
                if (
                    not (self.is_on and line.startswith(kinds, at := line.find(_TYPE)))
                    or self._launches
                    or len(line) < _SHORTEST
                    or not line.endswith(_LINE_ENDS)
                ):
                    yield line
                elif line[at + _INITIAL] == _OF_MESSAGE:
                    prose, envelope = line, line[_PAST_PARENT:at]
                elif line.rfind(_USAGE, -_TAIL) < 0 and (
                    line.startswith(_NO_PROMPTS, at) or self.session in line
                ):
                    self.asides.append(line)
                else:
                    yield line
            if sum(map(len, self.asides)) > _MOST_HELD_BYTES:
                overflow, self.asides = self.asides, []
                yield from overflow
        if prose:
            yield prose
