"""The analysis that gives each session's `SessionIndex`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from wakeline.harnesses.logs import Detail

if TYPE_CHECKING:
    from wakeline.history.scan import SessionAnalyser
    from wakeline.trace.telemetry import Patterns


class Indexing(NamedTuple):
    """Its result is packed."""

    checkout: str | None
    own_secrets: Patterns
    detail: Detail = Detail.EFFECTS

    @property
    def cache_key(self) -> str:
        return f"commits of {self.checkout}"

    def begin(self, session: str) -> SessionAnalyser:
        # A run that is answered from the cache need not load the session model.
        from wakeline.commits import indexer

        return indexer.begin(session, self.checkout, self.own_secrets)
