"""Itemise a session's requests, so that they can be summed for any window and priced later.

The result depends on neither the window nor the prices, so one cached copy serves them all.
"""

from __future__ import annotations

import marshal
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse
from typing import Any, NamedTuple

from wakeline.base import times
from wakeline.session.ledger import ESSENTIAL_KINDS, TOKEN_KINDS, Account, Counts, Ledger
from wakeline.trace.events import Event

FIGURES = ("requests", *TOKEN_KINDS, "cache_write_5m", "cache_write_1h", "cache_rebuild")
QUARTER_S = 15 * 60
"""Days in every time zone, and all prices, begin on a quarter of an hour."""

_CACHE_LIFETIME_S, _LONG_CACHE_LIFETIME_S = 5 * 60, 60 * 60
_MOST_ITEMS_IN_A_BATCH = 1000
# The last version of marshal that gives equal values equal bytes.
_CANONICAL = 2
_EMPTY_ACCOUNT = Account()

Item = tuple[Any, ...]
"""One request: its time, the context that decides its rates, and then its `FIGURES`."""
Batch = tuple[int | None, int, int, tuple[int, ...], bytes]
"""Requests in one quarter of an hour: the quarter's number, their least and greatest context,
the sums of their `FIGURES`, and the packed list of their `Item`s."""
Charges = list[tuple[tuple[Any, ...], bytes]]
"""Each of a session's `Terms` with its packed list of `Batch`es. It can be cached."""


class Terms(NamedTuple):
    """What some requests have in common."""

    model: str | None
    model_alias: str | None
    tier: str | None
    harness: str
    branch: str | None
    is_total: bool
    unstated: tuple[str, ...]
    """The `FIGURES` that are unknown, and stand as 0 in the sums."""
    unlogged: tuple[str, ...]
    """The `ESSENTIAL_KINDS` that no total supplies either, so that the cost is unknown."""


def quarter_of(ts: str) -> int:
    return int(times.epoch(ts) // QUARTER_S)


def split(batch: Batch) -> Iterator[tuple[str | None, int, tuple[int, ...]]]:
    """The time, context and `FIGURES` of each request."""
    return ((item[0], item[1], item[2:]) for item in marshal.loads(batch[4]))


class Meter:
    """Takes in the events of one session. Its result is the session's `Charges`."""

    def __init__(self) -> None:
        self._ledger_of_harness: defaultdict[str, Ledger] = defaultdict(Ledger)
        self._prompt_caches: defaultdict[Account, _PromptCache] = defaultdict(_PromptCache)
        self._last_time: str | None = None
        self._branch: str | None = None
        # The keys are `Terms`, with the account that may supply a count in place of `unlogged`.
        self._open: defaultdict[tuple[Any, ...], list[Item]] = defaultdict(list)
        self._batches: defaultdict[tuple[Any, ...], list[Batch]] = defaultdict(list)
        self._quarter: int | None = None
        self._quarter_start = self._quarter_end = ""

    def see(self, event: Event) -> None:
        name = event.name
        if name == "session.info":
            self._branch = event.attrs.get("branch") or self._branch
            return
        self._last_time = event.ts or self._last_time
        if name == "model.request":
            self._add(event, event.attrs, self._ledger_of_harness[event.source].add(event))
        elif name == "usage.total":
            self._ledger_of_harness[event.source].add(event)

    def result(self) -> Charges:
        for ledger in self._ledger_of_harness.values():
            for account in ledger.accounts():
                for total, remainder in account.remainders():
                    self._add(total, remainder, None, has_no_requests=not account.has_requests)
        self._close_batches()
        charges = []
        for (*terms, unstated, account), batches in self._batches.items():
            gaps = [kind for kind in ESSENTIAL_KINDS if account and kind in unstated]
            unlogged = tuple(kind for kind in gaps if not account.has_total_of(kind))
            charges.append(((*terms, unstated, unlogged), marshal.dumps(batches, _CANONICAL)))
        return charges

    def _add(
        self, event: Event, counts: Counts, account: Account | None, has_no_requests: bool = False
    ) -> None:
        """Add a request with its account, or the remainder of a total with None."""
        attrs, ts = event.attrs, event.ts or self._last_time
        model, alias, tier = attrs.get("model"), attrs.get("model_alias"), attrs.get("tier")
        if ts and not self._quarter_start <= ts < self._quarter_end:
            self._enter_quarter(ts)
        fresh, written = counts.get("input", 0), counts.get("cache_write", 0)
        read, output = counts.get("cache_read", 0), counts.get("output", 0)
        unstated: tuple[str, ...] = ()
        if not (fresh and written and read and output):
            unstated = tuple(filterfalse(counts.__contains__, TOKEN_KINDS))
        for_an_hour = counts.get("cache_write_1h", 0)
        for_minutes = written - for_an_hour if written > for_an_hour else 0
        if account:
            requests, context = 1, attrs.get("peak") or fresh + for_minutes + for_an_hour + read
        else:  # The sizes of a total's requests are unknown, so they count as short.
            requests, context = counts.get("requests", 0), 0
            unstated += () if "requests" in counts else ("requests",)
        rebuilt = 0
        if not (account and event.ts) or "cache_write" in unstated:
            unstated += ("cache_rebuild",)
        elif "purpose" not in counts:
            cache = self._prompt_caches[account]
            rebuilt = cache.use(event.ts, model, context, read, written, for_an_hour)

        supplier = account if unstated else None
        if has_no_requests:  # Nothing supplies what such a total lacks.
            supplier = _EMPTY_ACCOUNT
        key = model, alias, tier, event.source, self._branch, not account, unstated, supplier
        items = self._open[key]
        items.append(
            (ts, context, requests, fresh, written, read, output, for_minutes, for_an_hour, rebuilt)
        )
        if len(items) == _MOST_ITEMS_IN_A_BATCH:
            self._close_batches()

    def _enter_quarter(self, ts: str) -> None:
        self._close_batches()
        self._quarter = quarter_of(ts)
        hour, minute = ts[:14], int(ts[14:16]) // 15 * 15
        self._quarter_start, self._quarter_end = f"{hour}{minute:02}", f"{hour}{minute + 15}"

    def _close_batches(self) -> None:
        for key, items in self._open.items():
            _, contexts, *figures = zip(*items, strict=True)
            sums, packed = tuple(map(sum, figures)), marshal.dumps(items, _CANONICAL)
            self._batches[key].append((self._quarter, min(contexts), max(contexts), sums, packed))
        self._open.clear()


class _PromptCache:
    """What one agent's latest request left in the provider's cache."""

    ts = ""
    model: str | None = None
    tokens = 0
    lifetime_s = _CACHE_LIFETIME_S

    def use(
        self, ts: str, model: str | None, context: int, read: int, written: int, for_an_hour: int
    ) -> int:
        """Enter the next request, and return the tokens that it wrote again after a pause."""
        rebuilt = 0
        if (
            written
            and read < self.tokens
            and model == self.model
            # After a compaction, the context is new text that had to be written in any case.
            and 2 * context > self.tokens
            and times.seconds_between(self.ts, ts) > self.lifetime_s
        ):
            rebuilt = min(written, self.tokens - read)
        if written:
            self.lifetime_s = _LONG_CACHE_LIFETIME_S if for_an_hour else _CACHE_LIFETIME_S
        self.ts, self.model = ts, model
        self.tokens = read + written if read + written < context else context
        return rebuilt
