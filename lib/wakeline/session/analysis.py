"""Run a function of a `Session` on each session of the history."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from wakeline.harnesses.logs import Detail

if TYPE_CHECKING:
    from wakeline.session.builder import Keep
    from wakeline.session.model import Session


class SessionAnalysis(NamedTuple):
    """An analysis for `Archive.sessions`, whose result is `function(session)`.

    It is pickled for the worker processes, so `function` and those in `keep` cannot be lambdas.
    """

    function: Callable[[Session], Any]
    keep: Keep | None = None
    checkout: str | None = None
    """The checkout that the command runs in."""
    detail: Detail = Detail.EFFECTS
    cache_key: str | None = None

    def begin(self, session: str) -> FunctionAnalyser:
        return FunctionAnalyser(session, self.function, self.keep, self.checkout)


class FunctionAnalyser:
    """Builds one `Session` from its events. Its result is `function(session)`."""

    def __init__(
        self,
        session_id: str,
        function: Callable[[Session], Any],
        keep: Keep | None = None,
        checkout: str | None = None,
    ) -> None:
        # Imported here, so that a run that is answered from the cache need not load the model.
        from wakeline.session.builder import Keep, SessionBuilder

        self._builder = SessionBuilder(session_id, keep or Keep(), checkout)
        self._function = function
        self.see = self._builder.see

    def result(self) -> Any:
        return self._function(self._builder.result())
