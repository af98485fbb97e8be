"""The tool calls that a code-mode script spells out. The script is read, never run."""

from __future__ import annotations

import re
from typing import NamedTuple

# A closing mark is optional, so that no text is scanned twice.
_TOKEN = re.compile(
    r"""//[^\n]*+ | /\*(?:[^*]++|\*(?!/))*+(?:\*/)?
      | ( "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'? | `(?:[^`\\]++|\\.)*+`?
        | -?\d++(?:\.\d++)? | [\w$]++ | \S )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "0": "\0", "\n": ""}
_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,18})?")
_ENDS = (",", ")", "]", "}", ";", "", "const", "let", "await", "text")
_MAX_DEPTH = 20


class Spelled(NamedTuple):
    tool: str
    arguments: object
    """None where they are computed."""


class _Computed(Exception):
    """What stands here is no literal."""


def calls_in(script: str) -> list[Spelled]:
    return _Parser(script).calls()


class _Parser:
    def __init__(self, script: str) -> None:
        self._tokens: list[str] = list(filter(None, _TOKEN.findall(script)))
        self._place = 0
        self._constants: dict[str, object] = {"true": True, "false": False, "null": None}

    def calls(self) -> list[Spelled]:
        found = []
        for place, token in enumerate(self._tokens):
            if token == "tools" or token == "const":
                match self._tokens[place : place + 4]:
                    case "tools", ".", tool, "(":
                        found.append(Spelled(tool, self._arguments_at(place + 4)))
                    case "const", name, "=", _:
                        self._constants.pop(name, None)
                        if isinstance(value := self._literal_at(place + 3), str):
                            self._constants[name] = value
        return found

    def _arguments_at(self, place: int) -> object:
        arguments = self._literal_at(place)
        if arguments is None and self._tokens[place : place + 3] == ["{", "cmd", ":"]:
            # A command is what a call does, even if its options are computed.
            command = self._literal_at(place + 3)
            return None if command is None else {"cmd": command}
        return arguments

    def _literal_at(self, place: int) -> object:
        self._place = place
        try:
            return self._literal(0)
        except _Computed:
            return None

    def _literal(self, depth: int) -> object:
        token = self._next()
        value: object
        if token in ("{", "[") and depth < _MAX_DEPTH:
            value = self._object(depth + 1) if token == "{" else self._array(depth + 1)
        elif token in self._constants:
            value = self._constants[token]
        elif number := _NUMBER.fullmatch(token):
            value = float(token) if number[1] else int(token)
        else:
            value = _string(token)
        if self._peek() not in _ENDS:
            raise _Computed
        return value

    def _object(self, depth: int) -> dict[str, object]:
        members = {}
        while not self._skip("}"):
            key = self._next()
            if not self._skip(":"):
                self._place -= 1  # `{cmd}` stands for `{cmd: cmd}`.
            members[key if key.isidentifier() else _string(key)] = self._literal(depth)
            self._skip(",")
        return members

    def _array(self, depth: int) -> list[object]:
        items = []
        while not self._skip("]"):
            items.append(self._literal(depth))
            self._skip(",")
        return items

    def _peek(self) -> str:
        return self._tokens[self._place] if self._place < len(self._tokens) else ""

    def _next(self) -> str:
        token = self._peek()
        self._place += 1
        return token

    def _skip(self, mark: str) -> bool:
        found = self._peek() == mark
        self._place += found
        return found


def _string(token: str) -> str:
    quote = token[:1]
    if quote not in ('"', "'", "`") or token[1:][-1:] != quote or (quote == "`" and "${" in token):
        raise _Computed
    text = _ESCAPE.sub(_unescape, token[1:-1])
    # JavaScript escapes a character beyond the basic plane as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
