"""The account of each chosen session with its cost and resume command, cached where possible."""

from __future__ import annotations

import marshal
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from wakeline.base import times
from wakeline.harnesses import resume
from wakeline.harnesses.logs import Detail
from wakeline.history import cache
from wakeline.history.archive import Archive
from wakeline.history.scan import SessionAnalyser, SessionInfo
from wakeline.io import readable
from wakeline.io.decoding import convert
from wakeline.reports.account.model import Account
from wakeline.reports.account.validity import state_of_settings
from wakeline.reports.prices import Prices
from wakeline.reports.spending import Cost
from wakeline.trace import telemetry
from wakeline.trace.masking import Masker, mask_id

if TYPE_CHECKING:
    from wakeline.rules.scorer import Scoring

_masked_id = lru_cache(maxsize=1)(mask_id)


class Report(NamedTuple):
    """Its texts are masked."""

    session: str
    harness: str
    start: str | None
    end: str | None
    cwd: str | None
    cost: Cost | None
    resume: str | None
    account: Account

    def facts(self) -> list[str]:
        """The time, harness, branch and cost, as far as they are known."""
        when = self.start and readable.time(self.start)
        if when and self.start and self.end:
            when += f", {readable.seconds(times.seconds_between(self.start, self.end))}"
        cost = str(self.cost) if self.cost and self.cost.known else None
        return [each for each in (when, self.harness, self.account.branch, cost) if each]


class Reporter:
    def __init__(
        self,
        archive: Archive,
        checkout: str | None,
        settings: telemetry.Settings,
        folder: cache.Folder | None,
    ) -> None:
        self._archive = archive
        only_own, prices = archive.is_of_any_checkout, Prices.load(folder)
        self._analysis = _Accounts(checkout, settings, only_own, prices)

    def reports(self, sessions: Sequence[SessionInfo]) -> Iterator[Report]:
        """In the order given, without the sessions that could not be read.

        The logs are read at once, but an account is unpacked only when it is asked for.
        """
        analysed, masker = self._archive.analyse(sessions, self._analysis), self._analysis.masker
        return (report_of(each, *unpacked(*each.result), masker) for each in analysed)


def unpacked(account: bytes, cost: tuple[float, int] | None) -> tuple[Account, Cost | None]:
    """The result of an `AccountAnalyser`."""
    return convert(marshal.loads(account), Account), Cost(*cost) if cost else None


class _Accounts:
    """The analysis for `Reporter`. A run that the cache answers does not load the rules."""

    detail = Detail.EFFECTS

    def __init__(
        self,
        checkout: str | None,
        settings: telemetry.Settings,
        only_own: bool,
        prices: Prices | None,
    ) -> None:
        self._checkout, self._settings, self._only_own = checkout, settings, only_own
        self.masker, self._prices = Masker(settings), prices
        state = state_of_settings(checkout), settings.text, prices and prices.version
        self.cache_key = repr(("account", checkout, only_own, state))

    def begin(self, session: str) -> SessionAnalyser:
        from wakeline.reports.account.analysis import AccountAnalyser

        return AccountAnalyser(session, self._scoring, self.masker, self._prices)

    @cached_property
    def _scoring(self) -> Scoring:
        from wakeline.rules.scorer import scoring_of

        return scoring_of(self._checkout, self._settings, only_own=self._only_own)


def report_of(session: SessionInfo, account: Account, cost: Cost | None, masker: Masker) -> Report:
    cwd = session.cwd and masker.attrs({"cwd": session.cwd})["cwd"]
    return Report(
        session=_masked_id(session.id),
        harness=masker.repeated_text(session.harness),
        start=session.start,
        end=session.end,
        cwd=cwd,
        cost=cost,
        resume=_resume_command(session, cwd if cwd == session.cwd else None),
        account=account,
    )


def _resume_command(session: SessionInfo, cwd: str | None) -> str | None:
    """None for a task that spans several of a harness's sessions, or several harnesses."""
    name, *others = session.aliases or (session.id,)
    if others or len(session.harnesses) != 1 or _masked_id(name) != name:
        return None
    with suppress(OSError):
        cwd = None if cwd == os.getcwd() else cwd
    return resume.command(session.harnesses[0], name, cwd)
