"""Mask the secrets in a text, then cut it to a maximum length. On the hook's path."""

from __future__ import annotations

from wakeline.trace import credentials
from wakeline.trace.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from wakeline.trace.credentials.scanning import Spans
    from wakeline.trace.events import Attrs
    from wakeline.trace.telemetry import Patterns, Settings

MASK = "[masked]"
WITHHELD = "[withheld]"
MAX_ITEMS = 200
MAX_DEPTH = 20

# Joining and rules depend on these attributes, so the user's patterns are not applied to them.
_ID_KEYS = frozenset(
    (
        *("agent_id", "call_id", "request_id", "harness_session", "parent_session", "traceparent"),
        *("fingerprint", "kind", "outcome"),
    )
)
_NAME_KEYS = frozenset(("cwd", "gate", "model", "root", "tool_name", "version"))
_LONGEST_NAME = 4096
_TEXT_KEYS = ("text", "input", "output", "message", "payload", "title")
_LABEL_KEYS = ("name", "key", "Name", "Key")
_NOTICE_LENGTH = 48
_LONGEST_SECRET = 16 << 10
_MAX_ROUNDS = 8
_CACHE_SIZE, _LONGEST_CACHED = 256, 8 << 10


def mask(text: str, patterns: Patterns = (), is_command: bool = False) -> str:
    """Mask the built-in kinds of secret, and whatever the user's patterns match."""
    spans = [*credentials.find_all(text, is_command), *_pattern_matches(text, patterns)]
    return _mask_spans(text, spans) if spans else text


def mask_id(identifier: str) -> str:
    """Replace an id that contains a token with its digest, so that ids stay distinct."""
    if not any(credentials.find_tokens(identifier)):
        return identifier
    from hashlib import sha256

    return "masked-" + sha256(identifier.encode("utf-8", "surrogatepass")).hexdigest()[:24]


def cut(text: str, limit: int) -> str:
    """Shorten a text to `limit` characters by replacing its middle with a notice."""
    return text if len(text) <= limit else _join_ends(text, text, len(text), limit)


def _join_ends(head: str, tail: str, length: int, limit: int) -> str:
    half = max(limit - _NOTICE_LENGTH, 0) // 2
    return (
        f"{head[:half]}\n[... {length - 2 * half} characters cut ...]\n{tail[len(tail) - half :]}"
    )


class Masker:
    """Masks and cuts texts according to a checkout's settings. It is idempotent."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cache: dict[tuple[object, str], str] = {}

    def text(self, text: str, limit: int | None = None, is_command: bool = False) -> str:
        limit = limit or self._settings.max_text
        text = self._without_middle(text, limit, is_command)
        # Masking or cutting can put a value next to a secret's name, so repeat until stable.
        for _ in range(_MAX_ROUNDS):
            cleaned = cut(mask(text, self._settings.patterns, is_command), limit)
            if cleaned == text:
                break
            text = cleaned
        return text

    def repeated_text(self, text: str) -> str:
        """Like `text`, for one that many rows have."""
        return self._cached(self.text, text)

    def attrs(self, attrs: Attrs) -> Attrs:
        """Return a masked and cut copy of an event's attributes."""
        if not self._settings.text:
            attrs = _without_text(attrs)
        return {key: self._attribute(key, value) for key, value in attrs.items()}

    def events(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield masked copies. If the settings keep no text, drop assistant messages."""
        for event in events:
            if self._settings.text or event.name != "assistant.message":
                attrs = self.attrs(event.attrs)
                yield Event(event.ts, event.session, event.source, event.via, event.name, attrs)

    def _without_middle(self, text: str, limit: int, is_command: bool) -> str:
        """Mask only the two ends of a huge text, since its middle will be cut anyway."""
        window = limit + 2 * _LONGEST_SECRET
        if len(text) <= 2 * window:
            return text
        ends = text[:window], text[-window:]
        head, tail = (mask(end, self._settings.patterns, is_command) for end in ends)
        if min(len(head), len(tail)) < limit + _LONGEST_SECRET:
            return text
        return _join_ends(head, tail, len(text) - 2 * window + len(head) + len(tail), limit)

    def _attribute(self, key: str, value: object) -> object:
        if isinstance(value, str):
            if key in _ID_KEYS:
                return self._cached(_clean_id, value)
            if key in _NAME_KEYS:
                return self._cached(self._name, value)
            if key == "command":
                return self._cached(self._command, value)
            if key == "feedback" and value == WITHHELD:
                return value
        elif isinstance(value, list):
            if key == "paths":
                return [self._cached(self._name, str(path)) for path in value]
            if key in ("completeness", "outcomes", "withheld"):
                return value
        return self._value(value, MAX_DEPTH)

    def _cached(self, clean: Callable[[str], str], text: str) -> str:
        """Cache short texts: a result repeats its call's input, and events repeat their keys."""
        if len(text) > _LONGEST_CACHED:
            return clean(text)
        if (cleaned := self._cache.get((clean, text))) is None:
            if len(self._cache) >= _CACHE_SIZE:
                self._cache.clear()
            cleaned = self._cache[clean, text] = clean(text)
        return cleaned

    def _text(self, text: str) -> str:
        return self._cached(self.text, text)

    def _command(self, command: str) -> str:
        return self.text(command, self._settings.max_command, is_command=True)

    def _name(self, name: str) -> str:
        spans = (*credentials.find_tokens(name), *_pattern_matches(name, self._settings.patterns))
        return cut(_mask_spans(name, spans), _LONGEST_NAME)

    def _value(self, value: object, depth: int) -> object:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float):
            return value if value - value == 0 else None
        if not isinstance(value, dict | list | tuple):
            return value
        if not depth:
            return "[nested too deeply]"
        kept = len(value) if len(value) <= MAX_ITEMS else MAX_ITEMS - 1
        notice = [f"[... {len(value) - kept} items cut ...]"] if kept < len(value) else []
        if not isinstance(value, dict):
            options = ["", *(_long_option(item) for item in value[:kept])]
            items = zip(options, value[:kept], strict=False)
            return [self._member(option, item, depth) for option, item in items] + notice
        # Headers and variables often come as {"name": ..., "value": ...}.
        names = {}
        if "value" in value or "Value" in value:
            label = next((str(value[key]) for key in _LABEL_KEYS if key in value), "")
            names = {"value": label, "Value": label}
        return {
            self._text(str(key)): self._member(names.get(key, str(key)), item, depth)
            for key, item in list(value.items())[:kept]
        } | dict.fromkeys(notice)

    def _member(self, name: str, value: object, depth: int) -> object:
        return MASK if name and _is_secret(name, value) else self._value(value, depth - 1)


def _pattern_matches(text: str, patterns: Patterns) -> Spans:
    for pattern in patterns:
        offset = 0
        for piece in text.split(MASK):
            for found in pattern.finditer(piece):
                if found[0]:
                    yield offset + found.start(), offset + found.end()
            offset += len(piece) + len(MASK)


def _clean_id(identifier: str) -> str:
    return cut(mask_id(identifier), _LONGEST_NAME)


def _long_option(word: object) -> str:
    """Return the word if it is a long option whose value is the next argument."""
    return word if isinstance(word, str) and word.startswith("--") and "=" not in word else ""


def _is_secret(name: str, value: object) -> bool:
    if isinstance(value, str):
        return bool(value) and credentials.is_secret(name, value)
    return bool(value) and type(value) in (int, list) and credentials.names_a_secret(name)


def _without_text(attrs: Attrs) -> Attrs:
    # A request's `input` and `output` are counts of tokens.
    kept = {
        key: value
        for key, value in attrs.items()
        if key not in _TEXT_KEYS or isinstance(value, int | float)
    }
    if "feedback" in kept:
        kept["feedback"] = WITHHELD
    if isinstance(claimed := kept.get("completeness"), list | tuple):
        kept["completeness"] = [name for name in claimed if name != "assistant.message"]
        kept["withheld"] = ["text", "input", "output"]
    return kept


def _mask_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if MASK.startswith(text[start:end]):  # A mask, or what a cut left of one.
            continue
        if start > position or not pieces:
            pieces += text[position:start], MASK
        position = max(position, end)
    return "".join(pieces) + text[position:]
