"""Score a session and make its account."""

from __future__ import annotations

import marshal

from wakeline.io.decoding import to_builtins
from wakeline.reports.account.build import account_of
from wakeline.reports.prices import Prices
from wakeline.reports.spending import cost_of
from wakeline.rules.scorer import Scoring
from wakeline.trace.masking import Masker


class AccountAnalyser:
    def __init__(
        self, session_id: str, scoring: Scoring, masker: Masker, prices: Prices | None
    ) -> None:
        self._scoring, self._masker, self._scorer = scoring, masker, scoring.begin(session_id)
        self._prices = prices
        self.see = self._scorer.see

    def result(self) -> tuple[bytes, tuple[float, int] | None]:
        """The `Account` and the `Cost`, in a form in which a whole history takes little memory."""
        session = self._scorer.session()
        account = account_of(session, self._scoring.score(session), self._masker)
        cost = cost_of(session.charges, self._prices)
        return marshal.dumps(to_builtins(account)), (cost.known, cost.unpriced) if cost else None
