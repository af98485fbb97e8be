"""The lines that have a sign."""

import pytest

from wakeline.base.signs import Signs


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", []),
        ("none", []),
        ("b a a\nnone\n\na\nlast b", ["b a a", "a", "last b"]),
        ("\nb\nb\n", ["b", "b"]),
        ("\ud83d\ncafé b", ["café b"]),
    ],
)
def test_each_line_comes_once_and_in_order(text, lines):
    assert Signs("b", "a").lines_in(text) == lines
