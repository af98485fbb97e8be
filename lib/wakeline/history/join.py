"""Make one account out of sources that overlap, so that everything in them counts once.

The sources of each harness session are taken in order of authority: its log, its hooks, the
chronicle. Then the sessions are gathered into their tasks, where wrapped calls find the shell
calls that ran them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from wakeline.events import Event
from wakeline.history.copies import without_copies
from wakeline.history.hindsight import with_chronicle
from wakeline.history.identity import IMPORT_ID, identified
from wakeline.history.pairing import with_call_ids
from wakeline.history.streams import Stream, amended, merged
from wakeline.history.tasks import Tasks
from wakeline.history.witnesses import with_hooks
from wakeline.history.wrapped import with_runs_placed

_Readings = Sequence[Iterable[Event]]
_VIAS = ("log", "hook", "chronicle", "exec")


def join(logs: _Readings, traces: _Readings = ()) -> Iterable[Event]:
    """The joined events by time. Each reading can start over, and earlier ones are preferred.

    Beside a trace, a log must be read at `Detail.EVERYTHING`.
    """
    if not traces:
        return without_copies(logs)
    keep = list if all(isinstance(each, list) for each in (*logs, *traces)) else _unkept
    strands = _strands(traces)
    events = keep(_with_imports(logs, strands["log"]))
    if strands["hook"] or strands["exec"]:
        events = keep(Stream(with_call_ids, events))

    tasks = Tasks([*strands["hook"], *strands["exec"]], events if strands["exec"] else ())
    if strands["hook"]:
        hooks = merged([Stream(tasks.scattered, strand) for strand in strands["hook"]])
        events = keep(with_hooks(events, keep(Stream(with_call_ids, hooks))))
    if strands["chronicle"]:
        events = keep(with_chronicle(events, keep(_with_imports([], strands["chronicle"]))))
    runs = [Stream(tasks.scattered, strand) for strand in strands["exec"]]
    events = tasks.gathered(merged([events, *runs]))
    return with_runs_placed(keep(events)) if runs else events


def logged(logs: _Readings, traces: _Readings) -> Iterable[Event]:
    """What logs and earlier imports of them hold, each event once and with its `import_id`."""
    return _logged([*logs, *_strands(traces)["log"]])


def _with_imports(logs: _Readings, imports: _Readings) -> Iterable[Event]:
    if not imports:
        return without_copies(logs)
    return Stream(_without_import_ids, _logged([*logs, *imports]))


def _logged(readings: _Readings) -> Iterable[Event]:
    streams = [Stream(identified, reading) for reading in readings]
    small = all(isinstance(reading, list) for reading in readings)
    return without_copies([list(stream) for stream in streams] if small else streams)


def _unkept(events: Iterable[Event]) -> Iterable[Event]:
    return events


def _strands(traces: _Readings) -> dict[str, list[Iterable[Event]]]:
    """By `via`, what each source wrote to each trace. Only that is in order of time."""
    strands: dict[str, list[Iterable[Event]]] = {via: [] for via in _VIAS}
    for trace in traces:
        for source, via in dict.fromkeys((event.source, event.via) for event in trace):
            strand = Stream(_strand, trace, source, via)
            is_small = isinstance(trace, list) or via == "exec"
            strands.get(via, strands["log"]).append(list(strand) if is_small else strand)
    return strands


def _strand(trace: Iterable[Event], source: str, via: str) -> Iterator[Event]:
    return (event for event in trace if event.via == via and event.source == source)


def _without_import_ids(events: Iterable[Event]) -> Iterator[Event]:
    return (amended(event, {IMPORT_ID: None}) for event in events)
