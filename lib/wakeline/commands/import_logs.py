"""import-logs(1)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from wakeline.base import checkout, paths
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.harnesses.logs import Detail
from wakeline.history.importer import COLUMNS, Importer, ImportResult
from wakeline.history.join import join_for_import
from wakeline.history.reader import Reader
from wakeline.history.scan import SessionInfo
from wakeline.io import output
from wakeline.io.progress import Progress

USAGE = f"""Keep the sessions in harness logs as traces, before the harness deletes them.

Usage: import-logs [options] [--root DIR]...

Options:
  --dry-run           List what would be imported, and write nothing.
{selection_options.OPTIONS}{output.OPTIONS}"""


class ImportLogs(Command):
    name = "import-logs"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.printer = output.Printer(arguments)
        self.selection = selection.Selection(arguments)
        # A checkout is needed even with -A, for its store.
        root = checkout.find_root(arguments["-C"] or ".")
        self.importer = Importer(root, dry_run=arguments["--dry-run"])

    def needs(self) -> Needs:
        return self.selection.needs | Needs(write=self.importer.writes)

    def run(self) -> int:
        self.importer.remove_torn_lines()
        # The rows are printed afterwards, so that a closed pipe cannot cut the import short.
        rows = list(self._import(self.selection.sessions(self.selection.usage())))
        self.status = self.selection.report()
        if rows:
            self.printer.rows(COLUMNS, rows)
        else:
            self.selection.say_empty(self.printer, " has a log")
        return self.status

    def _import(self, sessions: Sequence[SessionInfo]) -> Iterator[ImportResult]:
        archive, store = self.selection.archive, checkout.store_folder(self.importer.root)
        with Progress("importing", archive.size_of(sessions)):
            for group, members in archive.by_group(sessions).items():
                if all(paths.is_inside(log.files[0], store) for log in group.logs):
                    continue
                # The harness sessions of a task are stored under their own ids.
                ids = {name for session in members for name in (session.id, *session.aliases)}
                reader = Reader(Detail.EVERYTHING, archive.problems)
                events, ends = join_for_import(*reader.logs_and_traces(reader.load(group.logs)))
                yield from self.importer.add(events, ids, ends)


main = ImportLogs.main
