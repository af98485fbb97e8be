"""Find the texts and the lines that are worth a regular expression."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress, repeat

from stringzilla import contains


class Signs:
    """Fixed parts of some patterns.

    A pattern that starts with no fixed text is tried at every character, which takes a hundred
    times as long as looking for a fixed part of it.
    """

    def __init__(self, *signs: str) -> None:
        self._signs = signs
        self._encoded = tuple(map(str.encode, signs))

    def each_in(self, text: str) -> Iterator[bool]:
        """For each sign, whether the text has it."""
        # StringZilla crashes on a str with a lone surrogate, so it only ever gets bytes.
        return map(contains, repeat(text.encode("utf-8", "surrogatepass")), self._encoded)

    def any_in(self, text: str) -> bool:
        return any(self.each_in(text))

    def lines_in(self, text: str) -> list[str]:
        """The lines that have any of the signs, in order."""
        spans = set()
        for sign in compress(self._signs, self.each_in(text)):
            end = -1
            while (found := text.find(sign, end + 1)) >= 0:
                if (end := text.find("\n", found)) < 0:
                    end = len(text)
                spans.add((text.rfind("\n", 0, found) + 1, end))
        return [text[start:end] for start, end in sorted(spans)]
