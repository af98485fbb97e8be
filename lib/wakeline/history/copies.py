"""Count what was copied (by a fork, a resume or an import) once, for the session that made it."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from struct import Struct
from typing import Any, NamedTuple

from wakeline.events import TOKEN_COUNTS, Event
from wakeline.harnesses.logs import LAST_RECORD
from wakeline.history.digests import DigestTable
from wakeline.history.identity import IMPORT_ID, name_of
from wakeline.history.span import NO_TIME, stamp_of, time_of
from wakeline.history.streams import merged

_FIGURES = (*TOKEN_COUNTS, "partial")
_UNSTATED = -1


def without_copies(readings: Sequence[Iterable[Event]]) -> Iterable[Event]:
    """The events of all readings by time. The result can start over, as each reading must."""
    plan = _Plan(readings)
    return merged([_Corrected(reading, rank, plan) for rank, reading in enumerate(readings)])


class _Mark(NamedTuple):
    """As much of an event as it takes to tell whether it is a copy."""

    place: int
    identity: int
    time: float
    request: int
    """The identity of the request that it is, or is a part of; else 0."""


_PACKED_MARK = Struct("=iqdq")


class _Part:
    """What one log holds of one session."""

    def __init__(self, rank: int, session: str) -> None:
        self.rank = rank
        self.session = session
        self.source: tuple[int, Event] | None = None
        self.declarations: list[tuple[int, Event]] = []
        self._marks = bytearray()

    def __len__(self) -> int:
        return len(self._marks) // _PACKED_MARK.size

    def __getitem__(self, number: int) -> _Mark:
        return _Mark(*_PACKED_MARK.unpack_from(self._marks, number * _PACKED_MARK.size))

    def __iter__(self) -> Iterator[_Mark]:
        return map(_Mark._make, _PACKED_MARK.iter_unpack(self._marks))

    def append(self, mark: _Mark) -> None:
        self._marks += _PACKED_MARK.pack(*mark)

    def age(self) -> array[float]:
        """Sorts a session before its copies: it began earlier, or went on from them earlier."""
        times = array("d", (mark.time for mark in self if mark.identity == mark.request))
        opening = self.source[1].ts if self.source else None
        times.insert(0, time_of(opening) if opening else times[0] if times else inf)
        return times


class _Requests:
    """The fullest figures of each request, and the session that its copies say made it."""

    def __init__(self) -> None:
        self.origins: dict[int, str] = {}
        self.disputed: set[int] = set()
        self._starts = DigestTable()
        self._figures = array("q")

    def see(self, request: int, attrs: dict[str, Any]) -> None:
        if "origin_session" in attrs:
            self.origins[request] = attrs["origin_session"]
        figures = array("q", [attrs.get(key, _UNSTATED) for key in _FIGURES])
        start = self._starts.setdefault(request, len(self._figures))
        best = self._figures[start : start + len(figures)]
        if best and best != figures:
            self.disputed.add(request)
            figures = max(best, figures, key=_fullness)
        self._figures[start : start + len(figures)] = figures

    def fullest(self, request: int) -> dict[str, Any]:
        start = self._starts.get(request)
        *counts, partial = self._figures[start : start + len(_FIGURES)]
        stated = [None if count == _UNSTATED else count for count in counts]
        return dict(zip(_FIGURES, (*stated, partial > 0 or None), strict=True))


class _Plan:
    """For each reading, by the place of an event in it: what is dropped, moved or changed."""

    def __init__(self, readings: Sequence[Iterable[Event]]) -> None:
        self.dropped = [bytearray() for _ in readings]
        self.moved: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self.replaced: defaultdict[int, dict[int, Event]] = defaultdict(dict)
        self.figures: defaultdict[int, dict[int, dict[str, Any]]] = defaultdict(dict)
        self._requests = _Requests()
        # What one reading declares of a source's ids also holds for the readings after it.
        self._with_global_ids: set[str] = set()

        parts = [part for rank, each in enumerate(readings) for part in self._parts_of(rank, each)]
        self.sessions = {part.session for part in parts}
        # Of two copies, one with times is the better.
        parts.sort(key=lambda part: all(mark.time == NO_TIME for mark in part))
        if len(self.sessions) > 1:
            ages: dict[str, array[float]] = {}
            for part in parts:
                ages[part.session] = min(age := part.age(), ages.get(part.session, age))
            parts.sort(key=lambda part: (ages[part.session], part.session))
        self._parts = parts
        # The first part that has an event, and the place of the event in it.
        self._holders = DigestTable()
        for number, part in enumerate(parts):
            for mark in part:
                if not self.dropped[part.rank][mark.place]:
                    self._holders.setdefault(mark.identity, mark.place * len(parts) + number)
        for part in parts:
            self._settle(part)
        self._declare_once(parts)
        del self._requests, self._parts, self._holders  # The plan outlives its making by far.

    def _parts_of(self, rank: int, reading: Iterable[Event]) -> Iterable[_Part]:
        parts: dict[str, _Part] = {}
        occurrences, imported = DigestTable(), DigestTable()
        for place, event in enumerate(reading):
            self.dropped[rank].append(False)
            if event.session not in parts:
                parts[event.session] = _Part(rank, event.session)
            part = parts[event.session]
            if event.name == "trace.source":
                part.source = part.source or (place, event)
                part.declarations.append((place, event))
                if event.attrs.get("global_ids"):
                    self._with_global_ids.add(event.source)
            elif event.name != LAST_RECORD:
                mark = self._mark(part, place, event, occurrences)
                if IMPORT_ID not in event.attrs or not self._revises(part, mark, event, imported):
                    part.append(mark)
        return parts.values()

    def _revises(self, part: _Part, mark: _Mark, event: Event, imported: DigestTable) -> bool:
        """An event that changed is imported again. It takes the old one's place, if that fits."""
        which = hash((part.session, mark.identity))
        if (number := imported.setdefault(which, len(part))) == len(part):
            return False
        old = part[number]
        if old.time == mark.time or mark.identity == mark.request:
            self.replaced[part.rank][old.place] = event
            self.dropped[part.rank][mark.place] = True
            return True
        self.dropped[part.rank][old.place] = True
        imported.put(which, len(part))
        return False

    def _mark(self, part: _Part, place: int, event: Event, occurrences: DigestTable) -> _Mark:
        attrs, time = event.attrs, time_of(event.ts)
        is_global = event.source in self._with_global_ids
        space = (event.source, event.via, None if is_global else event.session)
        request = hash((space, attrs["request_id"])) if attrs.get("request_id") else 0
        if request and event.name == "model.request":
            self._requests.see(request, attrs)
            return _Mark(place, request, time, request)
        if IMPORT_ID in attrs:
            return _Mark(place, hash((space, str(attrs[IMPORT_ID]))), time, request)
        identity = hash((space, event.name, name_of(event, is_global)))
        # Alike events of one log are different events; they pair off with another log's in order.
        occurrence = occurrences.count(hash((part.session, identity)))
        return _Mark(place, hash((identity, occurrence)), time, request)

    def _settle(self, part: _Part) -> None:
        """Goes backwards, so that a prompt is met after the request that answered it."""
        dropped = self.dropped[part.rank]
        parent = first_own = following = None
        copied_until = NO_TIME
        for number in reversed(range(len(part))):
            if dropped[(mark := part[number]).place]:
                continue
            if mark.identity == mark.request:
                following = mark
            owner, is_held = self._fate(part, mark, following)
            if not is_held:
                dropped[mark.place] = True
            elif owner != part.session:
                self.moved[part.rank][mark.place] = owner
            if is_held and mark.identity in self._requests.disputed:
                self.figures[part.rank][mark.place] = self._requests.fullest(mark.identity)
            if owner == part.session:
                first_own, copied_until = mark, NO_TIME
            else:
                copied_until = max(copied_until, mark.time)
                if parent is None and mark.identity == mark.request:
                    parent = owner
        if parent is not None and part.source is not None:
            place, source = part.source[0], part.source[1].copy()
            source.attrs.setdefault("parent_session", parent)
            if time_of(source.ts) <= copied_until:
                source.ts = stamp_of(first_own.time) if first_own else None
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
                    self.dropped[part.rank][place] = True
                    _complete(first, event)

    def _fate(self, part: _Part, mark: _Mark, following: _Mark | None) -> tuple[str, bool]:
        """The session that made the event, and whether this is the copy to keep."""
        place, number = divmod(self._holders.get(mark.identity), len(self._parts))
        holder = self._parts[number]
        owner, is_held = holder.session, holder is part and place == mark.place
        if len(self.sessions) == 1 and not self._requests.origins:
            return owner, is_held
        if mark.request:
            return self._maker(mark.request) or owner, is_held
        # A prompt goes with the request that answered it.
        if following and mark.time <= following.time:
            asker = self._maker(following.identity)
            if asker is not None and asker != part.session:
                return asker, is_held and self._holder(following.identity) is part
        return owner, is_held

    def _holder(self, identity: int) -> _Part | None:
        held = self._holders.get(identity)
        return None if held < 0 else self._parts[held % len(self._parts)]

    def _maker(self, request: int) -> str | None:
        holder = self._holder(request)
        return self._requests.origins.get(request, None if holder is None else holder.session)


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


def _fullness(figures: array[int]) -> tuple[int, bool]:
    """A copy may be zeroed, or made while the response was still streaming."""
    *counts, partial = figures
    return sum(max(count, 0) for count in counts), partial <= 0


class _Corrected:
    def __init__(self, reading: Iterable[Event], rank: int, plan: _Plan) -> None:
        self._reading, self._rank, self._plan = reading, rank, plan

    def __iter__(self) -> Iterator[Event]:
        plan, rank = self._plan, self._rank
        dropped, moved, figures = plan.dropped[rank], plan.moved[rank], plan.figures[rank]
        replaced = plan.replaced[rank]
        sources: dict[str, Event] = {}
        introduced = set(plan.sessions)
        # What was written since the plan was made might be a copy, and is left out.
        for place, (read, is_dropped) in enumerate(zip(self._reading, dropped, strict=False)):
            if is_dropped:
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
