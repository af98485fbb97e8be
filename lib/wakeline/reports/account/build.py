"""Make the `Account` of a session."""

from __future__ import annotations

import re
from posixpath import basename

from wakeline.io.output import excerpt
from wakeline.reports.account.model import (
    Account,
    ChangedFile,
    CommandRun,
    Finding,
    OtherEffect,
    Said,
    SuccessClaim,
)
from wakeline.reports.account.reasons import reasons_to_look
from wakeline.reports.account.wording import without_markup
from wakeline.reports.activity import title_of
from wakeline.rules.claim_evidence import judged_claims
from wakeline.rules.rows import Row, Scorecard
from wakeline.session import suites
from wakeline.session.effects.model import Commit, Effect, FileChange, OutsideWrite, Run
from wakeline.session.model import Call, Place, Session
from wakeline.session.verification import END, Execution, Point, Verification
from wakeline.trace.masking import Masker, mask_id

_FINDINGS = ("fail", "red", "warn")
_RESULTS = {"ok": "passed", "error": "failed", None: "unknown"}
_TITLE_LENGTH, _LINE_LENGTH = 140, 300
_MOST_RUNS_IN_A_CLAIM = 5


def account_of(session: Session, card: Scorecard, masker: Masker) -> Account:
    """The session must be unmasked, and read at `Detail.EFFECTS`. It needs no `Keep`."""
    return _Builder(session, masker).account(card)


def finding_rows(card: Scorecard) -> list[Row]:
    """The rows that an account shows, worst first."""
    rows = (row for row in card.rows if row.verdict in _FINDINGS)
    return sorted(rows, key=lambda row: _FINDINGS.index(row.verdict))


def changed_files(session: Session) -> list[ChangedFile] | None:
    """The checkout's files, not yet masked, without those that the session made and deleted."""
    files: dict[str, ChangedFile] = {}
    scratch: set[str] = set()
    # A tool's path may be absolute or relative, so only its last part is compared.
    first_named = {
        basename(path): call.position for call in reversed(session.calls) for path in call.paths
    }
    for call, change in session.effects(FileChange):
        if not (path := change.relative):
            continue
        if path not in files and _is_new(change, first_named.get(basename(path)), call):
            scratch.add(path)
        file = files.setdefault(path, ChangedFile(call.place, path, change.change, 0, 0))
        file.place = call.place
        file.added, file.removed = (
            _sum(file.added, change.added),
            _sum(file.removed, change.removed),
        )
        if change.change == "deleted" and path in scratch:
            del files[path]
        elif change.change == "deleted":
            file.change = "deleted"
        elif file.change == "deleted":
            file.change = "modified"
    return list(files.values()) if files or _reports_calls(session) else None


def _is_new(change: FileChange, first_named: int | None, call: Call) -> bool:
    """The shell does not say whether a file existed. One that no tool had read probably did not."""
    if change.change == "written" and change.via == "shell":
        return first_named is None or first_named > call.position
    return change.change == "created"


class _Builder:
    def __init__(self, session: Session, masker: Masker) -> None:
        self._session, self._masker = session, masker
        self._verification = Verification(session)

    def account(self, card: Scorecard) -> Account:
        session = self._session
        asked = [
            Said(Place(turn.ts, "prompt.submitted"), self._prose(turn.text))
            for turn in session.prompts
        ]
        title = self._prose(title_of(session))
        commits = [each for _, each in session.effects(Commit) if each.result != "error"]
        changes = (change for _, change in session.effects(FileChange))
        account = Account(
            title=title and excerpt(without_markup(_heading_of(title) or title), _TITLE_LENGTH),
            branch=session.branch and self._line(session.branch),
            pull_request=session.pull_request and self._line(session.pull_request),
            tests=self._verification.tests_at(),
            reasons=[],
            findings=list(map(self._finding, finding_rows(card))),
            asked=asked,
            files=self._files(),
            unnamed_changes=sum(c.path is None and c.area in (None, "checkout") for c in changes),
            runs=self._last_runs(),
            claims=self._claims(),
            commits=sum(each.area in ("checkout", None) and not each.amends for each in commits)
            if commits or _reports_calls(session)
            else None,
            effects=self._effects(),
            closing=self._closing(),
        )
        account.reasons = reasons_to_look(account)
        return account

    def _finding(self, row: Row) -> Finding:
        places = tuple(map(_masked, row.places))
        return Finding(places, row.check, row.verdict, self._masker.text(row.detail))

    def _files(self) -> list[ChangedFile] | None:
        files = changed_files(self._session)
        for file in files or ():
            file.place, file.path = _masked(file.place), self._masker.text(file.path)
        return files

    def _last_runs(self) -> list[CommandRun]:
        runs = (each for runs in self._verification.executions.values() for each in runs)
        last = {(each.run.folder, each.run.subject): each for each in sorted(runs, key=_point)}
        return [self._run(each, END) for each in sorted(last.values(), key=_point)]

    def _run(self, execution: Execution, seen_from: Point) -> CommandRun:
        run = execution.run
        detail = run.detail.removeprefix(run.runner if run.purpose == "test" else run.purpose)
        return CommandRun(
            place=_masked(execution.call.place),
            purpose=run.purpose,
            command=self._line(run.subject, is_command=True),
            folder=self._line(run.folder),
            result=_RESULTS[execution.result_at(seen_from)],
            detail=self._line(detail.lstrip(":, ")),
            is_stale=self._verification.code_changed(execution.point, seen_from),
            is_partial=run.purpose == "test" and bool(suites.scope_of(run).selectors),
        )

    def _claims(self) -> list[SuccessClaim]:
        claims = []
        for message, claim, backing, executions in judged_claims(self._session, self._verification):
            # A secret may be recognisable only in its context, so a masked message is not quoted.
            shown = self._prose(message.text) or ""
            is_intact = shown == message.text or claim.sentence in shown
            quote = self._line(claim.sentence) if is_intact else None
            worst_first = sorted(executions, key=lambda each: each.run.result != "error")
            runs = [
                self._run(e, (message.position, 0)) for e in worst_first[:_MOST_RUNS_IN_A_CLAIM]
            ]
            claims.append(SuccessClaim(message.place, claim.purpose, quote, backing, runs))
        return claims

    def _effects(self) -> list[OtherEffect]:
        found: dict[tuple[str | None, ...], OtherEffect] = {}
        for call, effect in self._session.effects(Effect):
            if is_other_effect(effect):
                key = effect.name, effect.result, effect.subject, effect.detail
                if key in found:
                    found[key].times += 1
                else:
                    found[key] = self._effect(call, effect)
        return list(found.values())

    def _effect(self, call: Call, effect: Effect) -> OtherEffect:
        subject, detail = self._line(effect.subject, is_command=True), self._line(effect.detail)
        return OtherEffect(_masked(call.place), effect.name, effect.result, subject, detail)

    def _closing(self) -> Said | None:
        for turn in reversed(self._session.turns):
            if messages := [each for each in turn.closing if each.text.strip()]:
                return Said(messages[0].place, self._prose("\n\n".join(m.text for m in messages)))
        return None

    def _prose(self, text: str | None) -> str | None:
        """Masked; None if the settings keep no text."""
        shown: str | None = self._masker.attrs({"text": text}).get("text") if text else None
        return shown

    def _line(self, text: str, is_command: bool = False) -> str:
        return excerpt(self._masker.text(text, is_command=is_command), _LINE_LENGTH)


def _heading_of(prompt: str) -> str | None:
    """The heading of a pasted document, such as a plan, which at most one line introduces."""
    found = re.match(r"(?:[^\n]{1,60}:)?\s{0,8}#{1,3} +(\S.*)", prompt)
    return found and found[1]


def is_other_effect(effect: Effect) -> bool:
    is_note = isinstance(effect, OutsideWrite) and effect.is_harness_note
    return not (is_note or isinstance(effect, FileChange | Run))


def _reports_calls(session: Session) -> bool:
    return session.coverage.reports("tool.post")


def _masked(place: Place) -> Place:
    return place._replace(call_id=place.call_id and mask_id(place.call_id))


def _point(execution: Execution) -> Point:
    return execution.point


def _sum(total: int | None, more: int | None) -> int | None:
    return None if total is None or more is None else total + more
