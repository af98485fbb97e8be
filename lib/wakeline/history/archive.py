"""The sessions in a set of sources.

Each log is surveyed alone, in parallel and through the cache. The few that turn out to share
a session or a request are then surveyed again, together. So a session's figures are the same
whichever sessions a command goes on to choose.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import compress, islice
from operator import eq
from typing import NamedTuple

from wakeline import output, paths, textfiles
from wakeline.events import Event
from wakeline.harnesses.logs import LAST_RECORD, Detail, Log, Scope, formats
from wakeline.harnesses.trace import NAME as TRACE
from wakeline.history import cache, survey
from wakeline.history.sources import Sources
from wakeline.history.survey import Analysis, Findings, Session
from wakeline.history.workers import Workers
from wakeline.jsonl import Problems

# Work goes to the workers in batches; less than one batch is not worth starting them for.
_BATCH_BYTES = 8 << 20
# Opening a log costs about as much as reading this much of it.
_COST_OF_A_LOG = 30_000


class _Group(NamedTuple):
    logs: tuple[Log, ...]
    joined: bool
    has_copies: bool = True
    """Whether a harness's own log in it is tangled even on its own."""


class Archive:
    def __init__(
        self,
        sources: Sources,
        scope: Scope,
        *,
        harness: str | None = None,
        cache_folder: str | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.problems = Problems()
        self._sources = sources
        self._scope = scope
        self._harness = harness
        self._cache_folder = cache_folder
        self._workers = workers
        self._group_of: dict[str, _Group] = {}

    @classmethod
    def of_files(cls, files: Sequence[str]) -> Archive:
        """Every session of these logs and traces."""
        return cls(Sources.of_files(files), Scope())

    def sessions(self, analysis: Analysis) -> list[Session]:
        """The sessions in scope, by start, each with the result of the analysis."""
        store = self._cache_for(analysis)
        alone = self._survey([_Group((log,), joined=False) for log in self._logs], analysis, store)
        groups = _overlapping(alone)
        absorbed = {log for group in groups for log in group.logs}
        found = [each for each in alone if each[0].logs[0] not in absorbed] if groups else alone
        found += self._survey(groups, analysis, store)
        if store is not None:
            store.save()

        sessions = []
        for group, findings in found:
            in_scope = [each for each in findings.sessions if self._is_in_scope(each, group)]
            if findings.problems and (in_scope or not findings.sessions):
                self.problems.update(findings.problems)
            for session in in_scope:
                self._group_of[session.id] = group
            sessions += in_scope
        return sorted(sessions, key=lambda session: (session.start or "~", session.id))

    def analyse(self, sessions: Sequence[Session], analysis: Analysis) -> list[Session]:
        """Sessions that this archive has listed, with the results of another analysis."""
        results = {}
        for _, findings in self._survey(self._groups_of(sessions), analysis, None):
            self.problems.update(findings.problems)
            results.update({session.id: session for session in findings.sessions})
        return [results[session.id] for session in sessions if session.id in results]

    def events(
        self, sessions: Sequence[Session], detail: Detail = Detail.EVERYTHING
    ) -> Iterator[Event]:
        """The events of sessions that this archive has listed. Those of a fork may intermingle."""
        wanted = {session.id for session in sessions}
        for group in self._groups_of(sessions):
            if group.joined:
                events = survey.read_joined(group.logs, detail, self.problems, group.has_copies)
            else:
                events = survey.read_alone(group.logs[0], detail, self.problems)
            yield from (
                each for each in events if each.session in wanted and each.name != LAST_RECORD
            )

    def logs_of(self, session: Session) -> Collection[Log]:
        return self._group_of[session.id].logs

    @cached_property
    def _logs(self) -> list[Log]:
        logs = self._sources.logs(self._scope, self.problems)
        # Only a trace can join the logs of different harnesses, or name a source of its own.
        if self._harness and not any(log.format == TRACE for log in logs):
            return [log for log in logs if formats()[log.format].harness in (None, self._harness)]
        return logs

    def _groups_of(self, sessions: Sequence[Session]) -> list[_Group]:
        return list(dict.fromkeys(self._group_of[session.id] for session in sessions))

    def _cache_for(self, analysis: Analysis) -> cache.Cache | None:
        if self._cache_folder is None or analysis.cache_key is None:
            return None
        subject = (analysis.cache_key, analysis.detail, self._scope, self._sources.readable)
        return cache.Cache(self._cache_folder, repr((*subject, self._harness)))

    def _survey(
        self, groups: list[_Group], analysis: Analysis, store: cache.Cache | None
    ) -> list[tuple[_Group, Findings]]:
        results: dict[int, Findings] = {}
        costs: dict[int, int] = {}
        signatures: dict[int, cache.Signature | None] = {}
        for number, group in enumerate(groups):
            size, signatures[number] = cache.examine(group.logs)
            if store and (findings := store.get(_cache_key(group), signatures[number])):
                results[number] = findings
            else:
                costs[number] = size + _COST_OF_A_LOG

        progress = output.Progress("reading logs", sum(costs.values()))
        batches = [[(number, groups[number]) for number in batch] for batch in _batches(costs)]
        for batch, surveyed in self._map(partial(_survey_batch, analysis), batches):
            for (number, group), findings in zip(batch, surveyed, strict=True):
                results[number] = findings
                if store:
                    store.put(_cache_key(group), signatures[number], findings)
            progress.advance(sum(costs[number] for number, _ in batch))
        progress.close()
        return [(group, results[number]) for number, group in enumerate(groups)]

    def _map(
        self, work: partial[list[Findings]], batches: list[list[tuple[int, _Group]]]
    ) -> Iterator[tuple[list[tuple[int, _Group]], list[Findings]]]:
        if self._workers is None or textfiles.has_spools():
            return ((batch, work(batch)) for batch in batches)
        return self._workers.map(work, batches)

    def _is_in_scope(self, session: Session, group: _Group) -> bool:
        checkout = self._scope.checkout
        if self._harness is not None and self._harness not in session.harnesses:
            return False
        if checkout is None:
            return True
        if session.cwd is None or any(log.place_decides for log in group.logs):
            return any(log.placed_in_checkout for log in group.logs)
        return paths.leads_inside(session.cwd, checkout)


def _survey_batch(analysis: Analysis, batch: list[tuple[int, _Group]]) -> list[Findings]:
    return [
        survey.survey_joined(logs, analysis, has_copies)
        if joined
        else survey.survey_alone(logs[0], analysis)
        for _, (logs, joined, has_copies) in batch
    ]


def _cache_key(group: _Group) -> tuple[str, ...]:
    files = group.logs[0].files
    return ("", *(path for log in group.logs for path in log.files)) if group.joined else files


def _batches(costs: dict[int, int]) -> Iterator[list[int]]:
    """The largest first, so that the workers finish together."""
    batch: list[int] = []
    size = 0
    for number in sorted(costs, key=costs.__getitem__, reverse=True):
        batch.append(number)
        size += costs[number]
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _overlapping(surveyed: list[tuple[_Group, Findings]]) -> list[_Group]:
    """The logs that must be read together, because a chain of shared keys connects them."""
    # Sorted, the keys take half the memory of a set.
    keys = sorted(memoryview(b"".join(findings.keys for _, findings in surveyed)).cast("I"))
    shared = set(compress(keys, map(eq, keys, islice(keys, 1, None))))

    leaders: dict[int, int] = {}
    first_with: dict[int, int] = {}
    for number, (_, findings) in enumerate(surveyed):
        links = shared.intersection(memoryview(findings.keys).cast("I")) if shared else ()
        if links or findings.tangled:
            leaders[number] = number
            for other in {first_with.setdefault(key, number) for key in links}:
                leaders[_leader(leaders, other)] = number

    members: dict[int, list[Log]] = {}
    for number in leaders:
        members.setdefault(_leader(leaders, number), []).extend(surveyed[number][0].logs)
    tangled = {group.logs[0] for group, findings in surveyed if findings.tangled}
    # A harness's own log has its texts whole, so it is preferred to a stored copy.
    return [
        _Group(
            tuple(sorted(logs, key=lambda log: log.format == TRACE)),
            joined=True,
            has_copies=any(log in tangled and log.format != TRACE for log in logs),
        )
        for logs in members.values()
    ]


def _leader(leaders: dict[int, int], number: int) -> int:
    while leaders[number] != number:
        leaders[number] = leaders[leaders[number]]
        number = leaders[number]
    return number
