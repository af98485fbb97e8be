"""Save the state of an unfinished analysis in the cache, with every text in it masked.

A pickle can run code, so it is only ever read through `Entries`, which refuses a file that
another user could have written.
"""

from __future__ import annotations

import io
import pickle
import re
from collections.abc import Sequence
from copy import copy
from typing import Any

from wakeline.history import cache
from wakeline.history.entries import Entries
from wakeline.io.decoding import Raw
from wakeline.trace import masking, telemetry
from wakeline.trace.events import Event

_MOST_BYTES = 64 << 20
_LONGEST_TEXT = 1 << 20
# Ids and times, to which the checkout's own patterns do not apply.
_ID_OR_TIME = r"(?:toolu|msg|req)_\w+|[0-9a-f]{8}-[0-9a-f-]{27}|\d{4}-\d\d-\d\dT[\d:.]+Z"
_NAME = r"[\w.:-]{1,64}"


class _CannotBeMasked(Exception):
    """A pattern matches a name, which may be a key or a class that the state needs."""


class Checkpoint:
    """`key` names all that the state depends on, apart from Wakeline's version.

    The state may refer to the objects in `shared`, which each run makes anew from its settings.
    They are not saved: masking would change their patterns, which may spell out a secret.
    """

    def __init__(
        self,
        folder: cache.Folder,
        settings: telemetry.Settings,
        name: str,
        key: int,
        shared: Sequence[object],
    ) -> None:
        self._entries = Entries(folder, "checkpoint", _MOST_BYTES)
        self._name, self._key = name, key
        # Undecoded JSON cannot be masked, and is not decoded after its record was read.
        self._shared = [Raw(b"null"), *shared]
        uncut = copy(settings)
        uncut.max_text = uncut.max_command = _LONGEST_TEXT
        self._masker, self._patterns = masking.Masker(uncut), settings.patterns
        self._known_masked: set[str] = set()
        self._masked_events: set[Event] = set()

    def load(self) -> Any:
        """None if there is no state for this key."""
        key, texts, pickled = self._entries.get(self._name) or (None, [], b"")
        if key != self._key:
            return None
        self._known_masked.update(texts)
        unpickler = pickle.Unpickler(io.BytesIO(pickled))
        unpickler.persistent_load = [*self._shared, *texts].__getitem__  # type: ignore[method-assign]
        return unpickler.load()

    def save(self, state: object) -> bool:
        """False if it cannot be saved. The events in the state are masked in place."""
        numbers: dict[str, int] = {}
        shared = {id(each): number for number, each in enumerate(self._shared)}

        def number_of(value: object) -> int | None:
            if isinstance(value, str):
                return numbers.setdefault(value, len(self._shared) + len(numbers))
            if type(value) is Event and value not in self._masked_events:
                self._mask_event(value)
            return 0 if type(value) is Raw else shared.get(id(value))

        pickler = pickle.Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.persistent_id = number_of  # type: ignore[method-assign]
        try:
            pickler.dump(state)
            texts = [each if each in self._known_masked else self._mask(each) for each in numbers]
        except (_CannotBeMasked, RecursionError):
            return False
        self._known_masked.update(texts)
        self._entries.put(self._name, (self._key, texts, pickled.getvalue()))
        self._entries.trim()
        return True

    def _mask_event(self, event: Event) -> None:
        """A value in a call's input may be a secret only by its key."""
        if isinstance(arguments := event.attrs.get("input"), dict | list):
            event.attrs["input"] = self._masker.attrs({"input": arguments})["input"]
        self._masked_events.add(event)

    def _mask(self, text: str) -> str:
        if re.fullmatch(_ID_OR_TIME, text):
            return text
        masked = masking.mask(text, self._patterns, is_command=True)
        if self._patterns and masked != text == masking.mask(text) and re.fullmatch(_NAME, text):
            raise _CannotBeMasked
        return masked
