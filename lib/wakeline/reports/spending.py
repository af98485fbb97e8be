"""Sum and price the `Charges` of sessions."""

from __future__ import annotations

import marshal
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import mul
from typing import Any, NamedTuple

from wakeline.harnesses.logs import Detail
from wakeline.history.choice import Window
from wakeline.io import readable
from wakeline.reports.prices import Prices
from wakeline.reports.rates import UNITS_IN_A_DOLLAR, Rates
from wakeline.session.charges import FIGURES, Batch, Charges, Meter, Terms, quarter_of, split

_UNNAMED_MODEL = "(no model named)"
_MOST_UNSUMMED = 1000


class Spending(NamedTuple):
    """The analysis whose result is a session's `Charges`."""

    detail: Detail = Detail.COUNTS
    cache_key: str | None = "charges"

    def begin(self, session: str) -> Meter:
        return Meter()


class Cost(NamedTuple):
    """An estimate in US dollars."""

    known: float
    """The cost of all that has a price."""
    unpriced: int
    """The number of requests whose cost is not known in full."""

    @property
    def total(self) -> float | None:
        return None if self.unpriced else self.known

    @property
    def cell(self) -> float | None:
        """For a `money` column. Only a terminal shows a lower bound."""
        return readable.AtLeast(self.known) if self.unpriced and self.known else self.total

    def __str__(self) -> str:
        """For a reader: `$12.40`, `≥ $12.40`, or `-` if no part is known."""
        return "-" if self.cell is None else readable.money(self.cell)


def cost_of(charges: Charges, prices: Prices | None) -> Cost | None:
    """The cost of `Session.charges`; None without the extra [cost], or without any request."""
    return sum_session(charges, prices).cost if prices and charges else None


class Spent:
    """The sum of some requests, sub-agents' and side requests included."""

    def __init__(self) -> None:
        self.figures: dict[str, int] = {}
        """Those of `FIGURES` that something stated."""
        self.reasons: set[str] = set()
        """Why a part of the cost is unknown."""
        self._amount = self._unpriced = 0

    @property
    def cost(self) -> Cost:
        # A total need not state its number of requests.
        unpriced = max(self._unpriced, 1) if self.reasons else 0
        return Cost(round(self._amount / UNITS_IN_A_DOLLAR, 6), unpriced)

    def add(self, terms: Terms, rates: Rates | None, sums: Sequence[int]) -> None:
        for name, count in zip(FIGURES, sums, strict=True):
            if name not in terms.unstated:
                self.figures[name] = self.figures.get(name, 0) + count
        reasons = [f"{kind} not logged" for kind in terms.unlogged]
        if rates:
            self._amount += sum(map(mul, rates, sums))
        elif any(sums) or not terms.is_total:
            reasons.append("no price known" + (f" for the tier {terms.tier}" if terms.tier else ""))
        if reasons:
            self._unpriced += sums[0]
            self.reasons.update(f"{terms.model or _UNNAMED_MODEL}: {each}" for each in reasons)


def sum_session(charges: Charges, prices: Prices | None) -> Spent:
    tally = Tally(Window(), prices)
    for fields, packed in charges:
        tally.add(Terms._make(fields), packed, None, lambda _: None)
    return tally.result().get((None, None)) or Spent()


class Tally:
    """Sums the requests in a window by a key. Those that share their rates are priced together."""

    def __init__(self, window: Window, prices: Prices | None) -> None:
        self._window, self._prices = window, prices
        self._first = quarter_of(window.since) if window.since else -math.inf
        self._last = quarter_of(window.until) if window.until else math.inf
        self._sums: defaultdict[tuple[Any, ...], list[Sequence[int]]] = defaultdict(list)

    def add(
        self, terms: Terms, packed: bytes, names: Hashable, period: Callable[[int | None], Hashable]
    ) -> None:
        """Add requests under the key (`names`, the `period` of their quarter)."""
        for quarter, rates, sums in self.parts(terms, packed):
            alike = self._sums[names, period(quarter), terms, rates]
            alike.append(sums)
            if len(alike) == _MOST_UNSUMMED:
                alike[:] = [_sum_columns(alike)]

    def result(self) -> dict[tuple[Any, Any], Spent]:
        spent: defaultdict[tuple[Any, Any], Spent] = defaultdict(Spent)
        for (names, period, terms, rates), alike in self._sums.items():
            spent[names, period].add(terms, rates, _sum_columns(alike))
        return spent

    def parts(
        self, terms: Terms, packed: bytes
    ) -> Iterator[tuple[int | None, Rates | None, Sequence[int]]]:
        """The quarter, rates and sums of each batch in the window.

        A batch is split only if an end of the window, or a limit of context, may lie within it.
        """
        prices, model = self._prices, terms.model_alias or terms.model
        schedule = prices.schedule(model, terms.tier) if prices and model else None
        batch: Batch
        for batch in marshal.loads(packed):
            quarter, least, most, sums, _ = batch
            if quarter is None:
                if any(self._window):
                    continue
            elif not self._first <= quarter <= self._last:
                continue
            tariff = prices.tariff(schedule, quarter) if prices and schedule else None
            limits, rates = tariff or ((), (None,))
            level = bisect_left(limits, least)
            if level == bisect_left(limits, most) and self._first != quarter != self._last:
                yield quarter, rates[level], sums
                continue
            for ts, context, figures in split(batch):
                if self._window.overlaps(ts, ts):
                    yield quarter, rates[bisect_left(limits, context)], figures


def _sum_columns(rows: list[Sequence[int]]) -> Sequence[int]:
    return rows[0] if len(rows) == 1 else list(map(sum, zip(*rows, strict=True)))
