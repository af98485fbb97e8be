"""Score a session. `score`, `trace-bench` and `trace-export` all judge through this module."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, partial
from importlib import import_module

from wakeline.harnesses.logs import Detail
from wakeline.history import disk
from wakeline.io.settings import SettingsFile
from wakeline.rules import (
    admissions,
    engine,
    figures,
    gates,
    review,
    risk,
    signals,
    state,
    trajectory,
    waivers,
)
from wakeline.rules.claims import claims_of
from wakeline.rules.engine import Rule
from wakeline.rules.rows import Row, Scorecard
from wakeline.rules.settings import Check, Gate, Settings
from wakeline.session.builder import Keep, SessionBuilder
from wakeline.session.model import Call, Session
from wakeline.trace import telemetry
from wakeline.trace.events import Event
from wakeline.trace.masking import Masker

# The attributes that a row's detail may quote.
_QUOTED = ("command", "paths", "description")


def rules_in_force(settings: Settings) -> list[Rule]:
    """In the order of their rows: the built-in rules, the project's own, and the review layer."""
    rules = _as_set(map(_built_in_rule, trajectory.NAMES), settings)
    if settings.rules:
        from wakeline.rules import project_rules

        rules += map(project_rules.as_rule, settings.rules)
    rules += _as_set(review.rules(), settings)
    return [rule for rule in rules if rule.level != "off"]


def _as_set(built_in: Iterable[Rule], settings: Settings) -> list[Rule]:
    replaced = {rule.name for rule in settings.rules}
    return [rule.as_set_in(settings) for rule in built_in if rule.name not in replaced]


@cache
def _built_in_rule(name: str) -> Rule:
    rule: Rule = import_module(f"{trajectory.__name__}.{name.replace('-', '_')}").check
    return rule


class Scoring:
    """The analysis whose result is a `Scorecard`."""

    detail = Detail.EFFECTS
    cache_key: str | None = None

    def __init__(
        self,
        settings: Settings,
        checkout: str | None,
        masker: Masker | None = None,
        *,
        only_own: bool = False,
    ) -> None:
        """`masker` has the checkout's own settings. The built-in patterns always apply.

        With `only_own`, sessions of other checkouts are judged by the default settings.
        """
        self.only_own = only_own
        self.settings, self.checkout, self.masker = settings, checkout, masker
        budget = settings.budget
        self.keep = Keep(
            message=_is_message_needed,
            output=partial(_is_output_needed, settings.gates),
            requests=budget.tokens is not None or budget.output_tokens is not None,
            change=bool if settings.needs_added_lines else None,
        )

    def begin(self, session: str, *, charges: bool = True) -> Scorer:
        keep = self.keep if charges else self.keep._replace(charges=False)
        return Scorer(self, SessionBuilder(session, keep, self.checkout))

    def uses_settings_for(self, session: Session) -> bool:
        checkout, workdir = self.checkout, session.workdir
        if not self.only_own or checkout is None or checkout in (workdir.root, workdir.moved_to):
            return True
        return workdir.root in disk.linked_worktrees(checkout)

    def score(self, session: Session) -> Scorecard:
        """The session must have been built with at least `keep`."""
        settings = self.settings if self.uses_settings_for(session) else Settings()
        gates.mark_stopped_calls(session, settings.gates)
        masker = self.masker or Masker(telemetry.Settings())
        size = figures.size_rows(session)
        measures = [
            *signals.rows(session, settings.signals),
            *size,
            risk.row(size),
            figures.repeats_row(session),
            *figures.time_rows(session),
        ]
        rows = [
            *state.rows(session),
            *(_not_run(check, session) for check in settings.checks),
            *(engine.judge(rule, session, settings, masker) for rule in rules_in_force(settings)),
            *figures.explain_delegation(session, measures),
        ]
        return waivers.applied(Scorecard(session.id, rows), self.settings.waivers)


def scoring_of(
    checkout: str | None, settings: telemetry.Settings, *, only_own: bool = False
) -> Scoring:
    """Scoring by the checkout's own rules, as `score` does it."""
    rules = SettingsFile.of_checkout(checkout).convert(Settings)
    hides_more = settings.patterns or not settings.text
    return Scoring(rules, checkout, Masker(settings) if hides_more else None, only_own=only_own)


class Scorer:
    """Takes the events of one session."""

    def __init__(self, scoring: Scoring, builder: SessionBuilder) -> None:
        self._scoring, self._builder = scoring, builder
        self.see = self._see_masked if scoring.masker else builder.see

    def result(self) -> Scorecard:
        return self._scoring.score(self.session())

    def session(self) -> Session:
        return self._builder.result()

    def settle_claims(self) -> None:
        """Find the claims so far before their messages are saved, and keep them without quotes.

        A sentence cannot be masked reliably on its own, and a masked message may read otherwise.
        """
        for message in self._builder.closing_messages():
            message.claims = [claim._replace(sentence="") for claim in claims_of(message)]

    def _see_masked(self, event: Event) -> None:
        masker = self._scoring.masker
        if masker and (quoted := event.attrs.keys() & _QUOTED):
            event = event.copy()
            event.attrs.update(masker.attrs({key: event.attrs[key] for key in quoted}))
        self._builder.see(event)


def _is_message_needed(text: str) -> bool:
    return signals.opens_with_hedge(text) or admissions.may_mention_failure(text)


def _is_output_needed(project_gates: Sequence[Gate], call: Call) -> bool:
    """A gate's output shows a refusal, and a failed test run's shows which tests failed."""
    has_failed_tests = call.result == "error" and any(e.name == "test.run" for e in call.effects)
    return has_failed_tests or gates.may_run_any(project_gates, call)


def _not_run(check: Check, session: Session) -> Row:
    """A check judges what the session left, so it points to the session's end."""
    detail = "not run: a project's own checks run only with --checks"
    return Row("state", check.name, "skipped", None, detail, (session.end,) if session.end else ())
