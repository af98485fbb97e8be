"""trace-files(1)."""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from wakeline.base import paths
from wakeline.base.errors import UsageError
from wakeline.commands import selection_options
from wakeline.commands.command import Arguments
from wakeline.commands.session_table import SessionTable
from wakeline.io import output, styled
from wakeline.reports import files
from wakeline.session.builder import Keep

if TYPE_CHECKING:
    from wakeline.reports.patch import FilePatch

USAGE = f"""List the files that a session changed, or print the changes.

Usage: trace-files [options] [--path GLOB]... [--root DIR]... [--] [FILE...]

Options:
  --all               Every chosen session, not only the last.
  --path GLOB         Only these files, as in .gitignore. Without --patch, it implies --all.
  --patch             Print the changes as a diff.
  --wide              Add the time and number of changes, and where the file is.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session:id path:path change added:count removed:count via?"
WIDE = "ts:time changes result:verdict area old_path:path pattern:path"


class TraceFiles(SessionTable):
    name = "trace-files"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.wants_patch: bool = arguments["--patch"]
        if self.wants_patch and (arguments["--csv"] or arguments["--table"]):
            raise UsageError("--patch prints a diff or JSON, and no table")
        if "" in arguments["--path"]:
            raise UsageError("--path needs a path or a glob")
        super().__init__(arguments, every=bool(arguments["--path"]) and not self.wants_patch)
        here, root = os.path.realpath(arguments["-C"] or "."), self.selection.checkout
        self.globs = tuple(
            glob for typed in arguments["--path"] for glob in _readings(typed, here, root)
        )

    def run(self) -> int:
        choice = files.FileChoice(self.globs, self.selection.own_secrets())
        noun = "change of such a file" if self.globs else "changed file"
        if self.wants_patch:
            from wakeline.reports.patch import patches_of

            patches = self.results(partial(patches_of, choice), Keep(change=bool))
            return self.show(patches, self._write_patches, noun)
        write = partial(self.printer.rows, COLUMNS.split(), wide=WIDE.split())
        return self.show(self.results(partial(files.rows_of, choice)), write, noun)

    def _write_patches(self, patches: Iterator[FilePatch]) -> None:
        if self.printer.form == "json":
            rows = ((each.session, each.path, "\n".join([*each.lines, ""])) for each in patches)
            self.printer.rows(["session", "path", "patch"], rows)
        elif self.printer.form == "terminal":
            self.printer.lines(_styled(patches))
        else:
            for session, own in groupby(patches, attrgetter("session")):
                print(f"# session {output.harmless(session)}")
                sys.stdout.writelines(f"{line}\n" for each in own for line in each.lines)


def _readings(typed: str, here: str, root: str | None) -> list[str]:
    """A glob counts from the checkout's root, and also from the current directory."""
    from_here = paths.normalise(posixpath.join(paths.normalise(here), paths.normalise(typed)))
    inside = paths.relative_to(from_here, root) if root else None
    return [typed] if inside is None else [typed, inside or "**"]


def _styled(patches: Iterator[FilePatch]) -> Iterator[styled.Line]:
    """A terminal gets one heading for a file, in place of the headers of each edit."""
    for session, own in groupby(patches, attrgetter("session")):
        yield styled.line(styled.Span(f"session {session}", "yellow"))
        for patch in own:
            yield from (styled.BLANK, styled.heading(patch.path or "unknown path"))
            is_header = False
            for line in patch.lines:
                is_header = line.startswith("diff ") or (is_header and not line.startswith("@@"))
                if line.startswith(("#", "rename from ", "new file ", "deleted file ")):
                    yield styled.line(styled.Span(line.removesuffix(" mode 100644"), "dim"))
                elif not is_header:
                    yield from styled.diff(["@@" if line.endswith("@@ line unknown") else line])


main = TraceFiles.main
