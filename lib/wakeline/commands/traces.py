"""traces(1)."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from wakeline.base import times
from wakeline.base.errors import Failure, UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.history.scan import SessionInfo
from wakeline.io import output
from wakeline.io.output import Cell
from wakeline.io.readable import short_ids
from wakeline.trace import masking

# The modules for --by and --cost are imported only with those options, for a quicker start.
if TYPE_CHECKING:
    from wakeline.reports.grouping import Grouping
    from wakeline.reports.spending import Spending, Spent

USAGE = f"""Show the requests, tokens and review rounds of each session.

Usage: traces [options] [--by KEY]... [--root DIR]... [--] [FILE...]

Options:
  --wide              Add the whole id, model, tokens by kind, branch and log.
  --by KEY            Sum requests by day, week, month, model, harness, project,
                      branch or session; by several if repeated, or as in a,b.
  --tz ZONE           The time zone of those days; the local one unless given.
  --cost              Add an estimate in US dollars, at list prices.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = """session start:time reqs:count peak:count out:count panel? edits?
    sub-in:count? sub-out:count? rev-peak:count?"""
WIDE = """id harness model parent:id partial in:count cache-write:count cache-read:count
    sub-reqs:count sub-fresh:count sub-cache-write:count sub-cache-read:count
    aux-in:count aux-out:count branch:text pull-request log"""
FIGURE_OF_COLUMN = {
    "reqs:count": "requests",
    "in:count": "input",
    "cache-write:count": "cache_write",
    "cache-read:count": "cache_read",
    "out:count": "output",
}
KIND_OF_KEY = {"project": "path", "branch": "text", "model": "text", "session": "id"}
COST, WIDE_COST, REBUILD = "cost:money", "known-cost:money unpriced", "cache-rebuild:count"


class Traces(Command):
    name = "traces"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        if arguments["--tz"] and not any(arguments[key] for key in ("--by", "--since", "--until")):
            raise UsageError("--tz goes with --by, --since or --until")
        self.grouping = None
        if arguments["--by"]:
            from wakeline.reports.grouping import Grouping

            self.grouping = Grouping(arguments["--by"], arguments["--tz"])
        if wants_cost := arguments["--cost"]:
            from wakeline.reports import prices

            if prices.find_tables() is None:
                raise Failure("--cost needs the package genai-prices: Wakeline's extra [cost]")
        self.is_wide: bool = arguments["--wide"] or arguments["--json"]
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)
        self._own_secrets = cache(self.selection.own_secrets)
        self.prices = prices.Prices.load(self.selection.cache_folder) if wants_cost else None
        if self.prices:
            self.selection.workers.meanwhile = self.prices.prepare

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        if not (self._print_sums(self.grouping) if self.grouping else self._print_sessions()):
            self.selection.say_empty(self.printer, lacking="a model request to count")
        return self.status

    def _print_sessions(self) -> bool:
        usage = self.selection.usage()
        columns, wide = COLUMNS.split(), WIDE.split()
        costs: dict[str, Spent] = {}
        if self.prices:
            from wakeline.reports.pair import Pair
            from wakeline.reports.spending import sum_session

            columns.append(COST)
            wide += [REBUILD, *WIDE_COST.split()]
            sessions = []
            for each in self.selection.sessions(Pair(usage, self._spending())):
                figures, charges = each.result
                sessions.append(each._replace(result=figures))
                costs[each.id] = sum_session(charges, self.prices)
        else:
            sessions = self.selection.sessions(usage)
        sessions = [each for each in sessions if each.result]
        self._report_problems(costs.values())
        if sessions:
            ids = short_ids([session.id for session in sessions])
            rows = map(self._session_row, ids, sessions, [costs.get(each.id) for each in sessions])
            self.printer.rows(columns, rows, wide)
            self.selection.note_lifetime(sessions)
        return bool(sessions)

    def _session_row(self, short_id: str, session: SessionInfo, spent: Spent | None) -> list[Cell]:
        # The result has the fields of `Figures`, which begin with those of the narrow table.
        row = [short_id, times.to_second(session.start), *session.result[:8]]
        cost = _cost_cells(spent) if spent else []
        row += cost[:1]
        if self.is_wide:
            model, *tokens, branch, pull_request = session.result[8:]
            row += session.id, session.harness, model, session.parent, *tokens
            row += self._masked(branch), self._masked(pull_request)
            row.append(self.selection.archive.path_of(session))
            if spent:
                row += spent.figures.get("cache_rebuild"), *cost[1:]
        return row

    def _print_sums(self, grouping: Grouping) -> bool:
        from wakeline.reports.spending import Tally

        sessions = self.selection.sessions(self._spending())
        tally = Tally(self.selection.window, self.prices)
        sums = grouping.sums(sessions, tally, self.selection.checkout, self.selection.scope)
        self._report_problems(spent for _, spent in sums)
        zone = [grouping.zone_name] if grouping.zone_name else []
        rows = []
        for values, spent in sums:
            pairs = zip(grouping.keys, values, strict=True)
            names = [self._masked(value) if key == "branch" else value for key, value in pairs]
            figures = map(spent.figures.get, FIGURE_OF_COLUMN.values())
            cost = _cost_cells(spent) if self.prices else []
            rebuilt = spent.figures.get("cache_rebuild")
            rows.append([*names, *figures, *cost[:1], *zone, rebuilt, *cost[1:]])
        if rows:
            keys = [f"{key}:{KIND_OF_KEY.get(key, '')}" for key in grouping.keys]
            columns = [*keys, *FIGURE_OF_COLUMN, *[COST] * bool(self.prices), *["tz?"] * len(zone)]
            self.printer.rows(columns, rows, [REBUILD, *WIDE_COST.split() * bool(self.prices)])
        return bool(rows)

    def _spending(self) -> Spending:
        from wakeline.reports.spending import Spending

        return Spending(self.selection.usage().detail)

    def _masked(self, text: str | None) -> str | None:
        return text and _masked(text, self._own_secrets())

    def _report_problems(self, sums: Iterable[Spent]) -> None:
        self.status = self.selection.report()
        if self.prices:
            for reason in sorted({reason for spent in sums for reason in spent.reasons}):
                output.warn(f"{reason}, so the cost of its rows is unknown")


_masked = cache(masking.mask)


def _cost_cells(spent: Spent) -> list[Cell]:
    """The cells of `COST` and `WIDE_COST`."""
    cost = spent.cost
    return [cost.cell, cost.known, cost.unpriced]


main = Traces.main
