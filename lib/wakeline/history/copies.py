"""Count what was copied (by a fork, a resume or an import) once, for the session that made it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from wakeline.events import TOKEN_COUNTS, Event
from wakeline.harnesses.logs import LAST_RECORD
from wakeline.history.identity import IMPORT_ID, name_of
from wakeline.history.streams import merged

_FIGURES = (*TOKEN_COUNTS, "partial")


def without_copies(readings: Sequence[Iterable[Event]]) -> Iterable[Event]:
    """The events of all readings by time. The result can start over, as each reading must."""
    plan = _Plan(readings)
    return merged([_Corrected(reading, rank, plan) for rank, reading in enumerate(readings)])


class _Mark(NamedTuple):
    """As much of an event as it takes to tell whether it is a copy."""

    place: int
    identity: int
    ts: str | None
    request: int | None
    """The identity of the request that it is, or is a part of."""


class _Part:
    """What one log holds of one session."""

    def __init__(self, rank: int, session: str) -> None:
        self.rank = rank
        self.session = session
        self.source: tuple[int, Event] | None = None
        self.declarations: list[tuple[int, Event]] = []
        self.marks: list[_Mark] = []
        self.imported: dict[int, _Mark] = {}
        self.occurrences: Counter[int] = Counter()

    def age(self) -> list[str]:
        """Sorts a session before its copies: it began earlier, or went on from them earlier."""
        opening = self.source[1].ts if self.source else None
        requests = [mark.ts or "" for mark in self.marks if mark.identity == mark.request]
        return [opening or (requests[0] if requests else "~"), *requests]


class _Plan:
    """For each reading, by the place of an event in it: what is dropped, moved or changed."""

    def __init__(self, readings: Sequence[Iterable[Event]]) -> None:
        self.dropped: defaultdict[int, set[int]] = defaultdict(set)
        self.moved: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self.replaced: defaultdict[int, dict[int, Event]] = defaultdict(dict)
        self.figures: defaultdict[int, dict[int, dict[str, Any]]] = defaultdict(dict)
        self._owners: dict[int, str] = {}
        self._best: dict[int, tuple[Any, ...]] = {}
        self._disputed: set[int] = set()
        self._holders: dict[int, tuple[_Part, int]] = {}

        parts = [part for rank, each in enumerate(readings) for part in self._parts(rank, each)]
        ages: dict[str, list[str]] = {}
        for part in parts:
            ages[part.session] = min(age := part.age(), ages.get(part.session, age))
        parts.sort(key=lambda part: (ages[part.session], part.session))
        self.sessions = set(ages)
        for part in parts:
            part.marks = [mark for mark in part.marks if mark.place not in self.dropped[part.rank]]
            for mark in part.marks:
                self._holders.setdefault(mark.identity, (part, mark.place))
                if mark.identity == mark.request:
                    self._owners.setdefault(mark.identity, part.session)
        for part in parts:
            self._settle(part)
        self._declare_once(parts)
        del self._owners, self._best, self._holders  # The plan outlives its making by far.

    def _parts(self, rank: int, reading: Iterable[Event]) -> Iterable[_Part]:
        parts: dict[str, _Part] = {}
        for place, event in enumerate(reading):
            if event.session not in parts:
                parts[event.session] = _Part(rank, event.session)
            part = parts[event.session]
            if event.name == "trace.source":
                part.source = part.source or (place, event)
                part.declarations.append((place, event))
            elif event.name != LAST_RECORD:
                mark = self._mark(part, place, event)
                if IMPORT_ID not in event.attrs or not self._revises(part, mark, event):
                    part.marks.append(mark)
        return parts.values()

    def _revises(self, part: _Part, mark: _Mark, event: Event) -> bool:
        """An event that changed is imported again. It takes the old one's place, if that fits."""
        old = part.imported.setdefault(mark.identity, mark)
        if old is mark:
            return False
        if old.ts == mark.ts or mark.identity == mark.request:
            self.replaced[part.rank][old.place] = event
            self.dropped[part.rank].add(mark.place)
            return True
        self.dropped[part.rank].add(old.place)
        part.imported[mark.identity] = mark
        return False

    def _mark(self, part: _Part, place: int, event: Event) -> _Mark:
        attrs = event.attrs
        is_global = bool(part.source and part.source[1].attrs.get("global_ids"))
        space = (event.source, event.via, None if is_global else event.session)
        request = hash((space, attrs["request_id"])) if attrs.get("request_id") else None
        if request is not None and event.name == "model.request":
            self._note_request(request, attrs)
            return _Mark(place, request, event.ts, request)
        if IMPORT_ID in attrs:
            return _Mark(place, hash((space, str(attrs[IMPORT_ID]))), event.ts, request)
        identity = hash((space, event.name, name_of(event, is_global)))
        # Alike events of one log are different events; they pair off with another log's in order.
        part.occurrences[identity] += 1
        return _Mark(place, hash((identity, part.occurrences[identity])), event.ts, request)

    def _note_request(self, request: int, attrs: dict[str, Any]) -> None:
        if "origin_session" in attrs:
            self._owners[request] = attrs["origin_session"]
        figures = tuple(map(attrs.get, _FIGURES))
        if figures != (best := self._best.setdefault(request, figures)):
            self._best[request] = max(best, figures, key=_fullness)
            self._disputed.add(request)

    def _settle(self, part: _Part) -> None:
        parent = first_own = None
        copied_until = ""
        for mark, owner, is_held in self._fates(part):
            if not is_held:
                self.dropped[part.rank].add(mark.place)
            elif owner != part.session:
                self.moved[part.rank][mark.place] = owner
            if is_held and mark.identity in self._disputed:
                best = zip(_FIGURES, self._best[mark.identity], strict=True)
                self.figures[part.rank][mark.place] = dict(best)
            if owner == part.session:
                first_own = first_own or mark
            elif first_own is None:
                copied_until = max(copied_until, mark.ts or "")
            if owner != part.session and mark.identity == mark.request:
                parent = owner
        if parent is not None and part.source is not None:
            place, source = part.source[0], part.source[1].copy()
            source.attrs.setdefault("parent_session", parent)
            if (source.ts or "") <= copied_until:
                source.ts = first_own and first_own.ts
            self.replaced[part.rank][place] = source

    def _declare_once(self, parts: list[_Part]) -> None:
        """The preferred reading's `trace.source` stands, completed from those of the others."""
        standing: dict[tuple[object, ...], Event] = {}
        for part in sorted(parts, key=lambda part: part.rank):
            replaced = self.replaced[part.rank]
            for place, stated in part.declarations:
                event = replaced[place] = replaced.get(place, stated).copy()
                which = event.session, event.source, event.attrs.get("harness_session")
                if (first := standing.setdefault(which, event)) is not event:
                    self.dropped[part.rank].add(place)
                    _complete(first, event)

    def _fates(self, part: _Part) -> list[tuple[_Mark, str, bool]]:
        """Each mark with the session that made it, and whether this is the copy to keep."""
        fates = []
        following: _Mark | None = None
        for mark in reversed(part.marks):
            holder, place = self._holders[mark.identity]
            owner, is_held = holder.session, holder is part and place == mark.place
            if mark.identity == mark.request:
                following = mark
            if mark.request is not None:
                owner = self._owners.get(mark.request, owner)
            elif following and (mark.ts or "") <= (following.ts or ""):
                # A prompt goes with the request that answered it.
                asker = self._owners[following.identity]
                if asker != part.session:
                    owner = asker
                    is_held = is_held and self._holders[following.identity][0] is part
            fates.append((mark, owner, is_held))
        return fates[::-1]


def _complete(declaration: Event, other: Event) -> None:
    attrs = declaration.attrs
    declaration.ts = min(filter(None, (declaration.ts, other.ts)), default=None)
    if "inherited" not in other.attrs:
        attrs.pop("inherited", None)
    if "completeness" in attrs:
        reported = (*attrs["completeness"], *other.attrs.get("completeness", ()))
        attrs["completeness"] = list(dict.fromkeys(reported))
    for key in other.attrs.keys() & {"cwd", "parent_session"}:
        attrs.setdefault(key, other.attrs[key])


def _fullness(figures: tuple[Any, ...]) -> tuple[int, bool]:
    """A copy may be zeroed, or made while the response was still streaming."""
    *counts, partial = figures
    return sum(count or 0 for count in counts), not partial


class _Corrected:
    def __init__(self, reading: Iterable[Event], rank: int, plan: _Plan) -> None:
        self._reading, self._rank, self._plan = reading, rank, plan

    def __iter__(self) -> Iterator[Event]:
        plan, rank = self._plan, self._rank
        dropped, moved, figures = plan.dropped[rank], plan.moved[rank], plan.figures[rank]
        replaced = plan.replaced[rank]
        sources: dict[str, Event] = {}
        introduced = set(plan.sessions)
        for place, read in enumerate(self._reading):
            if place in dropped:
                continue
            event = replaced.get(place, read)
            if event.name == "trace.source":
                sources[event.session] = read
            elif place in moved or place in figures:
                copier, event = event.session, event.copy()
                event.session = moved.get(place, copier)
                event.attrs.update(figures.get(place, ()))
                event.attrs = {
                    key: value
                    for key, value in event.attrs.items()
                    if value is not None and key != "origin_session"
                }
                if event.session not in introduced and copier in sources:
                    introduced.add(event.session)
                    yield _introduction(event, sources[copier])
            yield event


def _introduction(first: Event, copier: Event) -> Event:
    """The `trace.source` of a session whose own log is gone."""
    source = copier.copy()
    source.ts, source.session = first.ts, first.session
    source.attrs.pop("parent_session", None)
    source.attrs.update(harness_session=first.session, inherited=True)
    return source
