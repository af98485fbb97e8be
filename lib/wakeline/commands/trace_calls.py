"""trace-calls(1)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from wakeline.base.errors import UsageError
from wakeline.commands import choices, selection_options
from wakeline.commands.command import Arguments
from wakeline.commands.session_table import SessionTable
from wakeline.history.choice import load_zone
from wakeline.io import output
from wakeline.reports import calls
from wakeline.session.builder import Keep

USAGE = f"""List the tool calls of a session, or count them by program, error or week.

Usage: trace-calls [options] [--by KEY]... [--root DIR]... [--] [FILE...]

Options:
  --all               Every chosen session, not only the last.
  --failed            Only the calls that failed.
  --by KEY            Count by program, purpose, kind, error, session, day, week or month.
                      Keys combine, and imply --all.
  --tz ZONE           The time zone of those days; the local one unless given.
  --wide              Add ids, the exit code and the error; with --by, the last failure.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session:id? ts:time kind? program:text purpose? result:verdict seconds:seconds what:text"
WIDE = "call_id agent:id outcome:verdict exit_code error:text"
COUNTS = "calls:count? errors:count rate sessions:count seconds:seconds?"
WIDE_COUNTS = "unknown:count last_ts:time last_session:id last_error:prose"
_KEY_COLUMNS = {"error": "error:prose", "program": "program:text", "session": "session:id"}


class TraceCalls(SessionTable):
    name = "trace-calls"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        keys = choices.chosen(arguments, "--by", calls.KEYS)
        zone = arguments["--tz"]
        self.counts = calls.Counts(keys, None if zone is None else load_zone(zone))
        self.only_failed: bool = arguments["--failed"]
        if zone and not keys:
            raise UsageError("--tz goes with --by")
        super().__init__(arguments, every=bool(keys))

    def run(self) -> int:
        keys = self.counts.keys
        rows_of = partial(calls.rows_of, self.selection.own_secrets(), with_what=not keys)
        rows = self.results(rows_of, Keep(output=calls.has_failed))
        noun = "failed call" if self.only_failed or "error" in keys else "call"
        if keys:
            columns = [_KEY_COLUMNS.get(key, key) for key in keys] + COUNTS.split()
            write = partial(self.printer.rows, columns, wide=WIDE_COUNTS.split())
            return self.show(self._counted(rows), write, noun)
        write = partial(self.printer.rows, COLUMNS.split(), wide=WIDE.split())
        return self.show((row for row in rows if row.error or not self.only_failed), write, noun)

    def _counted(self, rows: Iterator[calls.CallRow]) -> Iterator[tuple[output.Cell, ...]]:
        window, errors = self.selection.window, len(self.counts.keys) + 1
        counted = self.counts.of(row for row in rows if window.overlaps(row.ts, row.ts))
        return (row for row in counted if row[errors] or not self.only_failed)


main = TraceCalls.main
