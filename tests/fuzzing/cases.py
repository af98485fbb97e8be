"""An input of the fuzzer: the files of one log, as one text in which `> PATH` opens each.

A record takes one line, so that it can be changed alone. `>> PATH` is written out indented.
"""

import json
import re
from functools import partial

HEADING = re.compile(rb"^(>>?) ((?:\w[\w.-]*/)*\w[\w.-]*)\n", re.MULTILINE)
_compact = partial(json.dumps, separators=(",", ":"))


def case(files, indented=False):
    """`files` has the records of each path. The first file leads the log."""
    lines = []
    for path, records in files.items():
        lines += (f"{'>>' if indented else '>'} {path}", *map(_compact, records))
    return "".join(line + "\n" for line in lines).encode()


def unpack(text, folder):
    """Write the files into an empty folder, and give their paths."""
    paths = []
    _, *parts = HEADING.split(text)
    for mark, name, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        paths.append(path := folder / name.decode())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_indented(content) if mark == b">>" else content)
    return paths


def _indented(content):
    try:
        return json.dumps(json.loads(content), indent=2).encode()
    except (ValueError, RecursionError):
        return content
