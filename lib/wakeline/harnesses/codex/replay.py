"""Find where a thread's own records begin, after those that it copied from its parent.

The first kind of evidence that the rollout has decides:
1. the start ordinal in its metadata;
2. turn ids, which are UUIDv7 and so contain their creation time;
3. token counters that the parent's rollout also has;
4. timestamps: copied records are older than the thread, or written in one burst at its start.

The turns of a session that Codex imported from another harness are copies too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from wakeline.base import times
from wakeline.harnesses.codex.records import Entry, Payload, Usage, entries
from wakeline.harnesses.codex.threads import Thread
from wakeline.io.jsonl import Problems

ALL = 1 << 62
"""The number of copied entries if the thread has none of its own."""

_UUID7 = re.compile("[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")
_TURN_STARTS = ("event.task_started", "event.turn_started", "turn_context")
_IMPORTED_TURN = "external-import-turn-"
# Copying takes microseconds a record, and no model answers this fast.
_PAUSE_SECONDS = 0.5


class Replay:
    def __init__(self, thread: Thread, parent_path: str | None) -> None:
        self.copied_from = thread.forked_from
        """The parent, if the rollout says that it starts from a copy."""
        self._thread = thread
        self._parent_path = parent_path

    def copied_entries(self, head: list[Entry]) -> int:
        """How many leading entries to skip: the copied ones, and the `session_meta` before.

        `head` has the first entries. They usually decide, so that the file is not read again.
        """
        rollout = chain(head, islice(entries(self._thread.path, Problems()), len(head), None))
        first = next(rollout, None)
        if first is None or first[0] != "session_meta":
            return 0
        _, meta, record = first
        if (start := meta.subagent_history_start_ordinal) is not None:
            own = (record.ordinal is not None and record.ordinal >= start for *_, record in rollout)
            return next((index for index, is_own in enumerate(own, 1) if is_own), ALL)
        if meta.history_base:
            return 1  # It refers to its parent's history, and copies none.
        return self._infer_copied_entries(rollout, meta, times.normalise(record.timestamp))

    def _infer_copied_entries(
        self, rollout: Iterator[Entry], meta: Payload, written: str | None
    ) -> int:
        thread_created = _creation_time(self._thread.id)
        created = times.normalise(meta.timestamp) or written or ""
        length, in_first_burst, in_parents_turn = 1, written is not None, False
        for index, (kind, payload, record) in enumerate(rollout, 1):
            if kind == "session_meta" and payload.id != self._thread.id:
                self.copied_from = self.copied_from or payload.id
                length = index + 1
            if not (self.copied_from or self._thread.history_source):
                break
            if kind in _TURN_STARTS and payload.turn_id and thread_created:
                turn_created = _creation_time(payload.turn_id)
                if turn_created and turn_created >= thread_created:
                    return index
                in_parents_turn = turn_created is not None or is_imported(payload)
            ts = times.normalise(record.timestamp)
            if ts and written and in_first_burst:
                in_first_burst = times.seconds_between(written, ts) < _PAUSE_SECONDS
                written = max(written, ts)
            total = _total(payload)
            if in_parents_turn or (ts and ts < created) or self._is_copy(total, in_first_burst):
                length = index + 1
            elif total or payload.usage:
                if not in_first_burst:
                    break
            elif in_first_burst and length == index > 1 and _is_response_part(kind, payload):
                length = index + 1  # Early versions record a response after its counters.
        return length

    def _is_copy(self, total: Usage | None, in_first_burst: bool) -> bool:
        if total is None:
            return False
        if self._parent_path is None:
            return in_first_burst and self.copied_from is not None
        return (in_first_burst or self.copied_from is not None) and total in self._parents_totals

    @cached_property
    def _parents_totals(self) -> set[Usage | None]:
        rollout = entries(self._parent_path or "", Problems())
        return {_total(payload) for _, payload, _ in rollout}


def is_imported(payload: Payload) -> bool:
    return (payload.turn_id or "").startswith(_IMPORTED_TURN)


def imported_entries(path: str) -> int:
    """How many entries come before the first turn that ran in Codex."""
    for index, (kind, payload, _) in enumerate(entries(path, Problems())):
        if kind in _TURN_STARTS and not is_imported(payload):
            return index
    return ALL


def _is_response_part(kind: str, payload: Payload) -> bool:
    is_text = payload.role == "assistant" or kind in ("reasoning", "event.agent_message")
    return is_text or payload.call_id is not None


def _total(payload: Payload) -> Usage | None:
    counters = payload.info
    return (counters.total_token_usage or counters.last_token_usage) if counters else None


def _creation_time(name: str) -> str | None:
    """The creation time in a UUIDv7, as a string that sorts. None for any other id."""
    found = _UUID7.match(name)
    return found[0] if found else None
