"""The part of each linked session that went into some commits, as an account."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from wakeline.base import times
from wakeline.commits.links import Link, LinkedCommit
from wakeline.commits.matching import ROUNDING_S
from wakeline.commits.moments import Moments
from wakeline.harnesses.logs import Detail
from wakeline.history.archive import Archive
from wakeline.history.scan import SessionInfo
from wakeline.reports.account.analysis import AccountAnalyser
from wakeline.reports.account.model import Account
from wakeline.reports.account.reports import Report, report_of, unpacked
from wakeline.reports.prices import Prices
from wakeline.rules.scorer import Scoring
from wakeline.session.model import Place
from wakeline.trace.events import Event
from wakeline.trace.masking import Masker

# A shorter prompt, such as "yes, do it", makes sense only with the one before it.
_SHORTEST_REQUEST = 30


def reports(
    archive: Archive,
    sessions: Sequence[SessionInfo],
    commits: Sequence[LinkedCommit],
    moments: Moments,
    scoring: Scoring,
    masker: Masker,
    prices: Prices | None,
) -> list[Report]:
    """Each session is read up to its last commit here, so its cost counts all before that."""
    links: dict[str, list[Link]] = {}
    for link in (link for commit in commits for link in commit.links):
        links.setdefault(link.session, []).append(link)
    ends = {
        name: times.normalise(max(link.time for link in own) + ROUNDING_S) or "~"
        for name, own in links.items()
    }
    found = []
    linked = [each for each in sessions if each.id in links]
    for session in archive.analyse(linked, _Until(scoring, masker, prices, ends)):
        account, cost = unpacked(*session.result)
        own = links[session.id]
        positions = [edit.position for link in own for edit in link.edits]
        positions = positions or [link.call.position for link in own if link.call]
        known = (moments.get((session.id, position)) for position in positions)
        _narrow(account, {moment.prompt_ts for moment in known if moment})
        found.append(report_of(session, account, cost, masker))
    return found


def _narrow(account: Account, prompt_times: set[str | None]) -> None:
    """Keep the prompts that led to the commits, and what happened from the first of them on."""
    asked, is_needed = [], False
    for said in reversed(account.asked):
        if is_needed or said.place.ts in prompt_times:
            asked.append(said)
            is_needed = not is_needed and len(said.text or "") < _SHORTEST_REQUEST
    account.asked = asked[::-1]
    start = min((ts or "" for ts in prompt_times), default="")

    def is_inside(place: Place) -> bool:
        return (place.ts or "~") >= start

    account.runs = [each for each in account.runs if is_inside(each.place)]
    # A repeated effect has the place of its first time only.
    account.effects = [e for e in account.effects if is_inside(e.place) or e.times > 1]
    account.findings = [
        each for each in account.findings if any(map(is_inside, each.places)) or not each.places
    ]


class _Until(NamedTuple):
    scoring: Scoring
    masker: Masker
    prices: Prices | None
    ends: dict[str, str]
    detail: Detail = Detail.EFFECTS
    cache_key: str | None = None

    def begin(self, session: str) -> _Analyser:
        return _Analyser(session, self)


class _Analyser:
    def __init__(self, session: str, until: _Until) -> None:
        self._analyser = AccountAnalyser(session, until.scoring, until.masker, until.prices)
        self._end = until.ends.get(session, "")

    def see(self, event: Event) -> None:
        # Some logs state their tokens only as a total at the end.
        if (event.ts or "") <= self._end or event.name in ("trace.source", "usage.total"):
            self._analyser.see(event)

    def result(self) -> Any:
        return self._analyser.result()
