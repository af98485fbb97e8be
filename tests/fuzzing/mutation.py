"""Change a case so that most of it stays JSON, which random bytes would hardly ever leave it."""

import ast
import json
import math
import random

from tests.fuzzing.cases import HEADING

_ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 1.5, 2.0, 10**15, 2**63, 10**30, 10**400, math.inf, math.nan),
    *("", " ", "7", "-", "²", "../x", "a\0b", "\udcb2", "\x1b[2J", "{", '{"a":1e999}', "9" * 5000),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59.999Z", "2026-W01-1T10:00:00.0000Z"),
    *([], [None], [[]], [{}], ["x", 1], {}, {"": {}}),
]


def words_in(sources):
    """The short strings and the field names in Python files: what a reader looks for."""
    words = set()
    for node in (node for path in sources for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 60:
            words |= {node.value, node.value.removeprefix("event.")}
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            first, *others = node.target.id.split("_")
            words |= {node.target.id, first + "".join(map(str.title, others))}
    return sorted(words)


class Mutator:
    def __init__(self, seeds, words, mutate_bytes):
        self._words, self._mutate_bytes = words, mutate_bytes
        self._lines = [line for seed in seeds for line in seed.splitlines(True) if line[:1] != b">"]

    def __call__(self, text, most_bytes, seed):
        chance = random.Random(seed)
        lines = text.splitlines(True)
        places = [place for place, line in enumerate(lines) if not HEADING.match(line)]
        place = chance.choice(places) if places else len(lines)
        line = lines[place] if places else b""
        match chance.randrange(12) if places else 0:
            case 0:
                lines.insert(place, chance.choice(self._lines))
            case 1:
                lines.insert(chance.choice(places), line)
            case 2:
                del lines[place]
            case 3:
                lines[place] = self._mutate_bytes(line.rstrip(b"\n"), len(line) + 16) + b"\n"
            case _:
                lines[place] = self._with_a_field_changed(line, chance)
        return b"".join(lines)[:most_bytes]

    def _with_a_field_changed(self, line, chance):
        try:
            holder = [json.loads(line)]
        except (ValueError, RecursionError):
            return b""
        container, key = chance.choice(list(_places(holder)))
        donor, name = chance.choice(list(_places([json.loads(chance.choice(self._lines))])))
        word, odd = chance.choice(self._words), chance.choice(_ODD_VALUES)
        match chance.randrange(9):
            case 0:
                del container[key]
            case 1:
                container[key] = donor[name]
            case 2 if isinstance(container, dict):
                container[str(name)] = donor[name]
            case 3 if isinstance(container, dict):
                container[word] = chance.choice([odd, donor[name]])
            case 4 if isinstance(container[key], str):
                cut = chance.choice([0, chance.randint(0, len(container[key]))])
                piece = word + chance.choice(["", str(odd)])
                container[key] = container[key][:cut] + piece + container[key][cut:]
            case 5:
                container[key] = word
            case _:
                container[key] = odd
        return b"".join(json.dumps(each, separators=(",", ":")).encode() + b"\n" for each in holder)


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
