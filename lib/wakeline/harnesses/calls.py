"""Build the attributes of a tool call, for any harness. On the hook's path."""

from __future__ import annotations

from codecs import unicode_escape_encode

try:
    # hashlib has the same function, but loads OpenSSL first.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from wakeline.trace.events import Attrs

# Arguments that explain a call or bound its time, and do not change what it does.
_INCIDENTAL_ARGUMENTS = frozenset(
    ("description", "explanation", "justification", "timeout", "timeout_ms", "yield_time_ms")
)
_SEARCH_PROGRAMS = frozenset(("ack", "ag", "egrep", "fgrep", "grep", "pgrep", "rg", "zgrep"))
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_MAX_DEPTH = 50
_LONG_TEXT, _CHUNK_SIZE = 512, 1 << 16


def text_in(record: object, *keys: str) -> str | None:
    """The value of the first of these keys that holds a non-empty string."""
    if isinstance(record, dict):
        for key in keys:
            if (value := record.get(key)) and isinstance(value, str):
                return value
    return None


def describe(
    name: str,
    kind: str,
    arguments: object,
    *,
    identity: tuple[str, object] | None = None,
    command: str | None = None,
    paths: list[str] | None = None,
    agent_type: str | None = None,
    description: str | None = None,
) -> Attrs:
    """The attributes of a call. Keyword arguments that do not apply to its `kind` are ignored.

    `identity` is the tool and arguments to fingerprint, normalised so that hooks and logs agree.
    The fingerprint of a shell call depends only on its command.
    """
    attrs: Attrs = {"tool_name": name, "kind": kind}
    if kind == "shell":
        if command:
            attrs["command"] = command
    elif kind == "agent":
        if agent_type:
            attrs["agent_type"] = agent_type
        if description:
            attrs["description"] = description
    elif paths and kind != "other":
        attrs["paths"] = paths
    if arguments is not None:
        attrs["input"] = arguments
        if kind != "shell":
            attrs["fingerprint"] = fingerprint(*(identity or (name, arguments)))
        elif command:
            attrs["fingerprint"] = fingerprint(kind, command)
    return attrs


def paths_in(arguments: object, *keys: str) -> list[str]:
    path = text_in(arguments, *keys)
    return [path] if path else []


def patch_paths(patch: str) -> list[str]:
    """The files that a patch in the `*** Begin Patch` format touches."""
    headers = (line for line in patch.split("\n") if line.startswith(_PATCH_HEADERS))
    return list(dict.fromkeys(line.partition(": ")[2].strip() for line in headers))


def number_after(prefix: str, text: str) -> int | None:
    """The whole number that follows the last `prefix` in the text."""
    _, found, rest = text.rpartition(prefix)
    rest = rest[:12]
    digits = rest[: len(rest) - len(rest.removeprefix("-").lstrip("0123456789"))]
    return int(digits) if found and digits.strip("-") else None


def add_exit(attrs: Attrs, exit_code: int, output: str = "") -> None:
    attrs["exit_code"] = exit_code
    attrs["outcome"] = shell_outcome(attrs.get("command"), exit_code, output)


def essential(arguments: object) -> object:
    """The arguments that decide what a call does. A false or null one is the same as none."""
    if not isinstance(arguments, dict):
        return arguments
    kept = {
        key: value
        for key, value in arguments.items()
        if key not in _INCIDENTAL_ARGUMENTS and value is not None and value is not False
    }
    return kept or arguments  # If a call has only incidental arguments, use those.


def fingerprint(tool: str, arguments: object) -> str:
    """A digest of what a call does."""
    long_texts: list[str] = []
    outline = ascii((tool, _canonical(essential(arguments), 0, long_texts))).encode()
    if not long_texts:
        return blake2b(outline, digest_size=8).hexdigest()
    first, *rest = outline.split(b"\0")
    digest = blake2b(first, digest_size=8)
    for text, following in zip(long_texts, rest, strict=True):
        for piece in _ascii_in_pieces(text):
            digest.update(piece)
        digest.update(following)
    return digest.hexdigest()


class _Placeholder:
    """Replaces a long text. Prints as NUL, which `ascii` escapes everywhere else."""

    def __repr__(self) -> str:
        return "\0"


def _canonical(value: object, depth: int, long_texts: list[str]) -> object:
    """The value with its keys sorted, and its long texts moved to the list."""
    if type(value) is str:
        if len(value) < _LONG_TEXT:
            return value
        long_texts.append(value)
        return _Placeholder()
    if not isinstance(value, (dict, list)):
        return value
    if depth > _MAX_DEPTH:
        return None
    if isinstance(value, list):
        return [_canonical(item, depth + 1, long_texts) for item in value]
    return tuple([(key, _canonical(value[key], depth + 1, long_texts)) for key in sorted(value)])


def _ascii_in_pieces(text: str) -> Iterator[bytes]:
    """The bytes of `ascii(text)`, three times as fast and without copying the whole text."""
    quote = b'"' if "'" in text and '"' not in text else b"'"
    yield quote
    for start in range(0, len(text), _CHUNK_SIZE):
        yield unicode_escape_encode(text[start : start + _CHUNK_SIZE])[0].replace(
            quote, b"\\" + quote
        )
    yield quote


def shell_outcome(command: str | None, exit_code: int, output: str = "") -> str:
    """`ok` or `error`. A search that exits 1 because it found nothing is `ok`."""
    if exit_code == 0:
        return "ok"
    if exit_code != 1 or not command:
        return "error"
    *earlier, last = _pipelines(command)
    words = [word for word in last.rpartition("|")[2].split() if "=" not in word]
    program = words[0].rpartition("/")[2] if words else ""
    searches = program in _SEARCH_PROGRAMS or words[:2] == ["git", "grep"]
    # After `&&`, any output suggests that an earlier command failed and the search never ran.
    return "ok" if searches and not (earlier and output.strip()) else "error"


def _pipelines(command: str) -> list[str]:
    """Split the last list of a command line at `&&`, leaving out quoted text."""
    unquoted, quote, escaped = [], "", False
    for character in command.strip().rstrip(";"):
        if escaped:
            escaped = False
        elif character == "\\" and quote != "'":
            escaped = True
        elif quote:
            quote = "" if character == quote else quote
        elif character in "'\"":
            quote = character
        else:
            unquoted.append(character)
    lists = "".join(unquoted).replace("&&\n", "&&").replace("|\n", "|").replace("||", ";")
    return lists.replace("\n", ";").rpartition(";")[2].split("&&")
