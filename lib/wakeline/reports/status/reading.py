"""Judge a running session, reading only what its logs gained since the last checkpoint."""

from __future__ import annotations

import time
from collections.abc import Iterable

from wakeline.base.errors import Failure
from wakeline.harnesses import growing
from wakeline.harnesses.logs import LAST_RECORD, Detail, Log
from wakeline.harnesses.status_line import Input
from wakeline.history import cache
from wakeline.history.checkpoints import Checkpoint
from wakeline.reports.account.build import changed_files, finding_rows
from wakeline.rules.scorer import Scorer, scoring_of
from wakeline.session.model import Session
from wakeline.session.verification import verification_of
from wakeline.trace import telemetry
from wakeline.trace.events import Event
from wakeline.trace.masking import Masker

# The harness may cancel a run after 0.3 s, of which starting takes a third.
_SAVE_AFTER_S = 0.05
_SAVE_AFTER_BYTES = 128 << 10


class _Progress:
    """All that a checkpoint holds."""

    def __init__(self, scorer: Scorer) -> None:
        self.reader, self.scorer = growing.GrowingReader(), scorer
        self.needs_join = False

    def see(self, events: Iterable[Event], session: str) -> None:
        for event in events:
            # What a fork copied is told from its own work only by a join of all the events.
            self.needs_join |= "origin_session" in event.attrs
            if event.session == session and event.name != LAST_RECORD:
                self.scorer.see(event)


class Reading:
    def __init__(
        self,
        checkout: str | None,
        settings: telemetry.Settings,
        folder: cache.Folder | None,
        key: int,
    ) -> None:
        self._settings, self._folder, self._key = settings, folder, key
        self._scoring = scoring_of(checkout, settings)

    def judge(self, given: Input, log: Log) -> tuple[str, int | None, tuple[str, ...]]:
        """The state of the tests, the number of files, and the findings."""
        can_resume = all(map(growing.is_plain, log.files))
        session = self._resumed(given, log) if can_resume else None
        session = session or self._read_whole(given)
        files = changed_files(session)
        rows, mask = finding_rows(self._scoring.score(session)), Masker(self._settings).text
        findings = tuple(mask(row.check) for row in rows)
        count = None if files is None else len(files)
        return verification_of(session).tests_at(), count, findings

    def _resumed(self, given: Input, log: Log) -> Session | None:
        """None if the session cannot be read in steps."""
        session, folder = given.session_id(), self._folder
        checkpoint = None
        if folder and cache.may_keep_text(folder, [given.cwd]):
            name = f"{given.transcript}\n{session}"
            shared = [self._scoring, self._scoring.keep, *filter(callable, self._scoring.keep)]
            checkpoint = Checkpoint(folder, self._settings, name, self._key, shared)
        progress: _Progress | None = checkpoint.load() if checkpoint else None
        if progress is None or not progress.reader.can_continue(log.files):
            progress = _Progress(self._scoring.begin(session))
        if not progress.needs_join:
            _advance(progress, log, session, checkpoint)
            progress.see(progress.reader.finish(given.transcript), session)
        built = progress.scorer.session()
        return None if progress.needs_join or built.end is None else built

    def _read_whole(self, given: Input) -> Session:
        from wakeline.history.archive import Archive
        from wakeline.history.choice import pick
        from wakeline.session.analysis import SessionAnalysis

        archive = Archive.of_files([given.transcript])
        sessions = archive.sessions(SessionAnalysis(lambda _: None, detail=Detail.COUNTS))
        if not sessions and archive.problems:
            raise Failure(": ".join(next(iter(archive.problems.items()))))
        own = [each for each in sessions if each.id == given.session_id()] or sessions
        scorer = self._scoring.begin(given.session_id())
        for event in archive.events([pick(own, "last")] if own else []):
            scorer.see(event)
        return scorer.session()


def _advance(progress: _Progress, log: Log, session: str, checkpoint: Checkpoint | None) -> None:
    """Read the new lines, and save often enough that a run which is killed has gained something."""
    unsaved, due = 0, time.monotonic() + _SAVE_AFTER_S
    for events, size in progress.reader.batches(log.files):
        progress.see(events, session)
        unsaved += size
        if checkpoint and unsaved > _SAVE_AFTER_BYTES and (start := time.monotonic()) > due:
            checkpoint, unsaved = _save(progress, checkpoint), 0
            # The pause grows with the time of a save, so that the whole read stays linear.
            due = time.monotonic() + max(_SAVE_AFTER_S, 2 * (time.monotonic() - start))
    if checkpoint and unsaved > _SAVE_AFTER_BYTES:
        _save(progress, checkpoint)


def _save(progress: _Progress, checkpoint: Checkpoint) -> Checkpoint | None:
    progress.reader.note_ends()
    progress.scorer.settle_claims()
    return checkpoint if checkpoint.save(progress) else None
