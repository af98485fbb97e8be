"""Add up a session's tokens. Only this module reconciles requests with stated totals."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from wakeline.trace.events import TOKEN_COUNTS, Event

TOKEN_KINDS = ("input", "cache_write", "cache_read", "output")
# Every request has these, while not every provider has a cache.
ESSENTIAL_KINDS = ("input", "output")
_OF_SUB_AGENTS = ("agent_id", "via_agent")

Counts = dict[str, int]
"""`requests` and any of `TOKEN_COUNTS`. A count that nothing states is absent."""


class TokenUse(NamedTuple):
    """What one agent used, or several. None is a figure that no source states."""

    input: int | None = None
    """Fresh input, which was neither written to a cache nor read from one."""
    cache_write: int | None = None
    cache_read: int | None = None
    output: int | None = None
    requests: int | None = None
    peak: int | None = None
    """The largest context of one request."""
    listed_requests: int = 0
    """The number of `model.request` events. A total may state more requests than are listed."""
    is_marked_partial: bool = False
    """Whether a source marked one of the requests or totals as partial."""
    is_lower_bound: bool = False
    """Whether the true counts may be higher, after the totals have filled what gaps they can."""

    @property
    def context(self) -> int | None:
        """Fresh input, cache writes and cache reads together."""
        if self.input is None:
            return None
        return self.input + (self.cache_write or 0) + (self.cache_read or 0)

    def known_counts(self) -> Counts:
        """The counts of `TOKEN_KINDS` that are known."""
        return {kind: count for kind in TOKEN_KINDS if (count := getattr(self, kind)) is not None}


UNKNOWN = TokenUse()
NOTHING_USED = TokenUse(input=0, cache_write=0, cache_read=0, output=0, requests=0, peak=0)


class _RequestSums:
    """The counts of some requests. Attributes are faster to add to than the items of `Counts`."""

    def __init__(self) -> None:
        self.requests = self.input = self.output = 0
        self.cache_write = self.cache_write_1h = self.cache_read = 0
        self.gaps: dict[str, int] = {}
        """For each kind of token, the number of requests that do not state it."""

    def note_gap(self, kind: str) -> int:
        """Count a request that does not state this kind. Returns what it adds to the sums."""
        self.gaps[kind] = self.gaps.get(kind, 0) + 1
        return 0

    def counts(self) -> Counts:
        counts = {
            "requests": self.requests,
            "input": self.input,
            "cache_write": self.cache_write,
            "cache_write_1h": self.cache_write_1h,
            "cache_read": self.cache_read,
            "output": self.output,
        }
        for kind, lacking in self.gaps.items():
            if lacking == self.requests:
                del counts[kind]
        return counts


class Account:
    """The requests and totals of one agent in one harness session.

    The totals cover the requests, so they add only what the requests do not state.
    """

    def __init__(self) -> None:
        self._listed_by_model: dict[str | None, _RequestSums] = {}
        self._totals: list[Event] = []
        self._peak = 0
        self._has_partial_request = False

    def add_request(self, attrs: dict[str, Any]) -> None:
        if (sums := self._listed_by_model.get(model := attrs.get("model"))) is None:
            sums = self._listed_by_model[model] = _RequestSums()
        fresh = attrs["input"] if "input" in attrs else sums.note_gap("input")
        written = attrs["cache_write"] if "cache_write" in attrs else sums.note_gap("cache_write")
        read = attrs["cache_read"] if "cache_read" in attrs else sums.note_gap("cache_read")
        output = attrs["output"] if "output" in attrs else sums.note_gap("output")
        sums.requests += 1
        sums.input += fresh
        sums.cache_write += written
        sums.cache_read += read
        sums.output += output
        if "cache_write_1h" in attrs:
            sums.cache_write_1h += attrs["cache_write_1h"]
        if (context := attrs.get("peak") or fresh + written + read) > self._peak:
            self._peak = context
        if attrs.get("partial"):
            self._has_partial_request = True

    def add_total(self, total: Event) -> None:
        self._totals.append(total)
        if type(peak := total.attrs.get("peak")) is int:
            self._peak = max(self._peak, peak)

    @property
    def has_requests(self) -> bool:
        return bool(self._listed_by_model)

    def has_total_of(self, kind: str) -> bool:
        return any(kind in total.attrs for total in self._totals)

    def remainders(self) -> Iterator[tuple[Event, Counts]]:
        """Each total, with the part of its counts that no listed request states."""
        if not self._totals:
            return
        unlisted = Counter(_sum_counts([counts_of(total) for total in self._totals]))
        listed = {model: sums.counts() for model, sums in self._listed_by_model.items()}
        unlisted -= Counter(_sum_counts(list(listed.values())))
        for total in self._totals:
            of_same_model = listed.pop(total.attrs.get("model"), {})
            remainder = {
                key: min(unlisted[key], max(count - of_same_model.get(key, 0), 0))
                for key, count in counts_of(total).items()
            }
            unlisted.subtract(remainder)
            yield total, remainder

    def use(self) -> TokenUse:
        by_model = self._listed_by_model.values()
        listed = counts = _sum_counts([sums.counts() for sums in by_model])
        gaps = {kind for sums in by_model for kind in sums.gaps}
        if self._totals:
            counts = _sum_counts([listed, *(remainder for _, remainder in self.remainders())])
            has_partial_total = any(total.attrs.get("partial") for total in self._totals)
            is_short = has_partial_total and (
                bool(gaps) or any(counts.get(kind) != listed.get(kind, 0) for kind in TOKEN_KINDS)
            )
        else:
            has_partial_total = False
            is_short = not gaps.isdisjoint(listed.keys() & ESSENTIAL_KINDS)
        return TokenUse(
            input=counts.get("input"),
            cache_write=counts.get("cache_write"),
            cache_read=counts.get("cache_read"),
            output=counts.get("output"),
            requests=counts.get("requests") or None,
            peak=self._peak if self._peak or "input" in listed else None,
            listed_requests=listed.get("requests", 0),
            is_marked_partial=self._has_partial_request or has_partial_total,
            is_lower_bound=self._has_partial_request or is_short,
        )


class Ledger:
    """The accounts of one session. Side requests, such as compactions, have their own."""

    def __init__(self) -> None:
        # By sub-agent, with None for the main agent, and then by harness session.
        self._own: defaultdict[str | None, dict[str, Account]] = defaultdict(dict)
        self._side: defaultdict[str | None, dict[str, Account]] = defaultdict(dict)
        self._main_models: dict[str, int] = {}
        self._has_main_log = False

    def see(self, event: Event) -> None:
        """Take in any event of the session."""
        if event.name in ("model.request", "usage.total"):
            self.add(event)
        elif not self._has_main_log and event.name not in ("trace.source", "session.info"):
            self._has_main_log = event.via == "log" and event.attrs.keys().isdisjoint(
                _OF_SUB_AGENTS
            )

    def add(self, event: Event) -> Account:
        """Enter a `model.request` or a `usage.total`, and return the account that it went to."""
        attrs = event.attrs
        agent, is_side = attrs.get("agent_id"), "purpose" in attrs
        accounts = (self._side if is_side else self._own)[agent]
        harness_session = attrs.get("harness_session", event.session)
        if (account := accounts.get(harness_session)) is None:
            account = accounts[harness_session] = Account()
        if event.name == "model.request":
            account.add_request(attrs)
        else:
            account.add_total(event)
        if agent is None and not is_side and (model := attrs.get("model")):
            self._main_models[model] = self._main_models.get(model, 0) + 1
        return account

    @property
    def is_empty(self) -> bool:
        return not (self._own or self._side)

    @property
    def main_model(self) -> str | None:
        """The model that the main agent used most often."""
        return max(self._main_models, key=self._main_models.__getitem__, default=None)

    def accounts(self) -> Iterator[Account]:
        for accounts in (*self._own.values(), *self._side.values()):
            yield from accounts.values()

    def main(self) -> TokenUse:
        """The main agent's use, without side requests. It is unknown if its log is missing."""
        if None in self._own:
            return _use_of(self._own[None].values())
        is_known = None in self._side or (self._has_main_log and not self.is_empty)
        return NOTHING_USED if is_known else UNKNOWN

    def subagents(self) -> dict[str, TokenUse]:
        """The use of each sub-agent that has any, without side requests."""
        own = self._own.items()
        return {agent: _use_of(accounts.values()) for agent, accounts in own if agent is not None}

    def side(self) -> TokenUse:
        """The side requests of all agents."""
        return _use_of(each for accounts in self._side.values() for each in accounts.values())

    def of_agents(self, agents: Iterable[str | None]) -> TokenUse:
        """These agents' use, with their side requests. None names the main agent."""
        groups = [table.get(agent, {}) for agent in agents for table in (self._own, self._side)]
        accounts = [each for group in groups for each in group.values()]
        return _use_of(accounts) if accounts else UNKNOWN

    def total(self) -> TokenUse:
        """The use of all agents, with their side requests."""
        return UNKNOWN if self.is_empty else _use_of(self.accounts())

    def is_lower_bound(self) -> bool:
        """Whether the counts of some agent, or of the side requests, may be too low."""
        uses = self.main(), self.side(), *self.subagents().values()
        return any(use.is_lower_bound for use in uses)


def combine(uses: Collection[TokenUse]) -> TokenUse:
    """The sum of several uses. It is a lower bound if some lack a figure that others have."""
    if len(uses) < 2:
        return next(iter(uses), NOTHING_USED)
    unknowns = {(use.requests is None, use.input is None, use.output is None) for use in uses}
    return TokenUse(
        input=sum_known([use.input for use in uses]),
        cache_write=sum_known([use.cache_write for use in uses]),
        cache_read=sum_known([use.cache_read for use in uses]),
        output=sum_known([use.output for use in uses]),
        requests=sum_known([use.requests for use in uses]),
        peak=max((use.peak for use in uses if use.peak is not None), default=None),
        listed_requests=sum(use.listed_requests for use in uses),
        is_marked_partial=any(use.is_marked_partial for use in uses),
        is_lower_bound=len(unknowns) > 1 or any(use.is_lower_bound for use in uses),
    )


def sum_known(figures: Collection[int | None]) -> int | None:
    """The sum of the figures that are known; None if there are figures, and all are unknown."""
    known = [figure for figure in figures if figure is not None]
    return sum(known) if known or not figures else None


def counts_of(event: Event) -> Counts:
    """The counts that a `model.request` or a `usage.total` states."""
    attrs = event.attrs
    counts = {kind: attrs[kind] for kind in TOKEN_COUNTS if kind in attrs}
    requests = 1 if event.name == "model.request" else attrs.get("requests")
    if type(requests) is int and requests >= 0:
        counts["requests"] = requests
    return counts


def _use_of(accounts: Iterable[Account]) -> TokenUse:
    return combine([account.use() for account in accounts])


def _sum_counts(parts: Sequence[Counts]) -> Counts:
    sums = dict(parts[0]) if parts else {}
    for counts in parts[1:]:
        for key, count in counts.items():
            sums[key] = sums.get(key, 0) + count
    return sums
