"""The account of each chosen session with its cost and resume command, cached where possible."""

from __future__ import annotations

import marshal
import os
from collections.abc import Sequence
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
from wakeline.reports.spending import Cost, cost_of
from wakeline.session.charges import Charges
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
        self._archive, self._folder = archive, folder
        self._analysis = _Accounts(checkout, settings, archive.is_of_any_checkout)

    def reports(self, sessions: Sequence[SessionInfo]) -> list[Report]:
        """In the order given, without the sessions that could not be read."""
        analysed = self._archive.analyse(sessions, self._analysis)
        prices, masker = Prices.load(self._folder) if analysed else None, self._analysis.masker
        return [report_of(each, *unpacked(*each.result), prices, masker) for each in analysed]


def unpacked(account: bytes, charges: Charges) -> tuple[Account, Charges]:
    """The result of an `AccountAnalyser`."""
    return convert(marshal.loads(account), Account), charges


class _Accounts:
    """The analysis for `Reporter`. A run that the cache answers does not load the rules."""

    detail = Detail.EFFECTS

    def __init__(self, checkout: str | None, settings: telemetry.Settings, only_own: bool) -> None:
        self._checkout, self._settings, self._only_own = checkout, settings, only_own
        self.masker = Masker(settings)
        self.cache_key = repr(
            ("account", checkout, state_of_settings(checkout), settings.text, only_own)
        )

    def begin(self, session: str) -> SessionAnalyser:
        from wakeline.reports.account.analysis import AccountAnalyser

        return AccountAnalyser(session, self._scoring, self.masker)

    @cached_property
    def _scoring(self) -> Scoring:
        from wakeline.reports.account.analysis import scoring_of

        return scoring_of(self._checkout, self._settings, only_own=self._only_own)


def report_of(
    session: SessionInfo, account: Account, charges: Charges, prices: Prices | None, masker: Masker
) -> Report:
    cwd = session.cwd and masker.attrs({"cwd": session.cwd})["cwd"]
    return Report(
        session=_masked_id(session.id),
        harness=masker.repeated_text(session.harness),
        start=session.start,
        end=session.end,
        cwd=cwd,
        cost=cost_of(charges, prices),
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
