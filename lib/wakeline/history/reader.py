"""Read the events of a log, or of a group of logs, up to the limit on a session's size."""

from __future__ import annotations

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os.path import basename, dirname, splitext

from wakeline.base.errors import describe
from wakeline.harnesses.logs import Detail, Log, formats
from wakeline.harnesses.trace import NAME as TRACE
from wakeline.history.call_ids import clean_hook_calls
from wakeline.history.comparing import TEXT_NEEDED
from wakeline.history.event_lists import drain, set_attrs
from wakeline.history.log_groups import Group, connected
from wakeline.io.jsonl import Problems
from wakeline.io.textfiles import Unreadable
from wakeline.trace.events import NAMED, Event

MAX_SESSION_EVENTS = 2_000_000
# A log with more sessions than this is a collection, whose sessions are not held together.
MOST_SESSIONS_AT_ONCE = 50
_CALLS_AND_RUNS = ("tool.pre", "tool.post", "command.run")


class Reader:
    def __init__(self, detail: Detail, problems: Problems) -> None:
        self._detail, self._problems = detail, problems
        self.refused: set[str] = set()
        """The sessions that were too large. The caller must discard what it got of them."""

    def read_group(self, group: Group) -> Iterator[Event]:
        """The events by time. A log that needs no join is streamed; the others are loaded."""
        if not group.needs_join:
            return self.stream(group.logs[0])
        return self._join(self.load(group.logs), group)

    def read_in_parts(self, group: Group) -> Iterator[Iterator[Event]]:
        """Like `read_group`, but a collection comes in parts, each with whole sessions."""
        if group.most_sessions_in_a_log <= MOST_SESSIONS_AT_ONCE:
            yield self.read_group(group)
            return
        part_of, unread = self._find_related_sessions(group.logs)
        parts: defaultdict[int, dict[Log, list[Event]]] = defaultdict(dict)
        for log in group.logs:
            for event in self._read_for_join(log, group.logs):
                # What was written since the sessions were counted is left for the next run.
                if (part := part_of.get(event.session)) is not None and unread[part]:
                    parts[part].setdefault(log, []).append(event)
                    unread[part] -= 1
                    if not unread[part]:
                        yield self._join(parts.pop(part), group)
        for rest in parts.values():
            yield self._join(rest, group)

    def stream(self, log: Log, *, is_limited: bool = True) -> Iterator[Event]:
        events = self._read(log, self._detail, MAX_SESSION_EVENTS if is_limited else sys.maxsize)
        return clean_hook_calls(events) if log.format == TRACE else events

    def load(self, logs: Sequence[Log]) -> dict[Log, list[Event]]:
        """The events of logs that are to be joined."""
        return {log: list(self._read_for_join(log, logs)) for log in logs}

    def logs_and_traces(
        self, loaded: Mapping[Log, list[Event]]
    ) -> tuple[list[list[Event]], list[list[Event]]]:
        """The arguments of the join, without the sessions that were refused."""
        logs: list[list[Event]] = []
        traces: list[list[Event]] = []
        for log, events in loaded.items():
            if self.refused:
                events[:] = [event for event in events if event.session not in self.refused]
            (traces if log.format == TRACE else logs).append(events)
        return logs, traces

    def _join(self, loaded: Mapping[Log, list[Event]], group: Group) -> Iterator[Event]:
        from wakeline.history.join import join  # Most runs join nothing.

        return drain(join(*self.logs_and_traces(loaded), has_copies=group.has_copies))

    def _read_for_join(self, log: Log, group: Sequence[Log]) -> Iterator[Event]:
        # A trace holds every kind of event, and each must find its copy in the log.
        has_trace = group[-1].format == TRACE
        detail = Detail.EVERYTHING if has_trace else max(self._detail, Detail.USAGE)
        for event in self._read(log, detail, MAX_SESSION_EVENTS):
            if self._detail < Detail.EFFECTS:
                _drop_texts(event)
            if log.format == TRACE:
                _share_strings(event)
            yield event

    def _read(self, log: Log, detail: Detail, limit: int) -> Iterator[Event]:
        sizes: dict[str, int] = {}
        session, size, too_large = "", 0, []
        is_named = log.located_in_checkout and log.location_overrides_cwd and log.format != TRACE
        try:
            for event in formats()[log.format].read(log, detail, self._problems):
                if event.session != session:
                    sizes[session] = size
                    session, size = event.session, sizes.get(event.session, 0)
                size += 1
                if is_named and event.name == "trace.source":
                    set_attrs(event, {NAMED: True})
                if size <= limit:
                    yield event
                elif size == limit + 1:
                    too_large.append(session)
                    if _is_named_after(log.files[0], session):
                        break  # No other session is expected in the rest of this file.
        except MemoryError as error:
            error.add_note(log.files[0])
            raise
        except (OSError, Unreadable, RecursionError) as error:
            self._problems.unread(log.files[0], describe(error))
        if too_large:
            self.refused.update(too_large)
            self._problems[log.files[0]] = (
                f"refused session {', '.join(too_large)}: it has more than {limit:,} events"
            )

    def _find_related_sessions(self, logs: Sequence[Log]) -> tuple[dict[str, int], Counter[int]]:
        """Number the sets of sessions that share an id, and count the events of each set."""
        keys: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        sizes: Counter[str] = Counter()
        sources_with_global_ids = set()
        for event in (event for log in logs for event in self._read_for_join(log, logs)):
            sizes[event.session] += 1
            if event.attrs.get("global_ids"):
                sources_with_global_ids.add(event.source)
            ids = _linking_ids(event, event.source in sources_with_global_ids)
            keys[event.session].extend(map(hash, ids))
        parts = connected({name: [hash(name), *keys[name]] for name in sizes})
        part_of = {session: number for number, part in enumerate(parts) for session in part}
        return part_of, Counter({n: sum(sizes[s] for s in part) for n, part in enumerate(parts)})


def _linking_ids(event: Event, has_global_ids: bool) -> Iterable[str]:
    attrs = event.attrs
    is_global_request = has_global_ids and event.name == "model.request"
    request = attrs.get("request_id") if is_global_request else None
    ids = attrs.get("harness_session"), attrs.get("origin_session"), request
    return [each for each in ids if each and each != event.session]


def _is_named_after(path: str, session: str) -> bool:
    name = splitext(basename(path))[0]
    return session in (name, basename(dirname(path))) or name.endswith(f"-{session}")


def _drop_texts(event: Event) -> None:
    """Keep only as much of the bulky texts as the join compares."""
    attrs = event.attrs
    if event.name in _CALLS_AND_RUNS:
        event.attrs = {key: attrs[key] for key in attrs if key not in ("input", "output")}
    # An event without a time is identified by its whole text.
    elif event.name == "assistant.message" and event.ts and "text" in attrs:
        event.attrs = {**attrs, "text": attrs["text"][:TEXT_NEEDED]}


def _share_strings(event: Event) -> None:
    """Each line of a trace is decoded with its own copy of every name, which doubles its size."""
    names = event.session, event.source, event.via, event.name
    event.session, event.source, event.via, event.name = map(sys.intern, names)
    event.attrs = {sys.intern(key): value for key, value in event.attrs.items()}
