"""trace-blame(1)."""

from __future__ import annotations

import os
import re
import shlex
import sys

from wakeline.base import times
from wakeline.base.errors import Failure, UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.commits import checksums, links, moments
from wakeline.commits.blame import Blame
from wakeline.commits.git import Git
from wakeline.commits.indexing import Indexing
from wakeline.io import output, textfiles
from wakeline.trace import telemetry
from wakeline.trace.masking import Masker, mask_id

USAGE = f"""Show the commit, the session and the prompt behind each line of a file.

Usage: trace-blame [options] [--root DIR]... [--] FILE

Options:
  -L FROM,TO          Only these lines: 10,20 or 10,+5, or 10 for the rest of the file.
  --wide              Add the trace-show command that opens each line's edit.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "line commit:id session:id ts:time? prompt:text text:code"
WIDE = "show"


class TraceBlame(Command):
    name = "trace-blame"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.range = _line_range(arguments["-L"])
        file = os.path.join(arguments["-C"] or "", arguments["FILE"])
        textfiles.open_regular(file).close()
        folder = os.path.dirname(os.path.realpath(file))
        self.selection = selection.Selection({**arguments, "FILE": [], "-C": folder})
        self.settings = telemetry.load_file(self.selection.checkout)
        self.settings.text = True  # That setting is about what is stored and shared.
        git = Git(folder)
        self.top, self.blame = git.top, Blame(git, file, self.settings.patterns)
        if self.range.start and self.range.start >= (count := len(self.blame.lines)):
            raise Failure(f"-L {arguments['-L']}: {file} ends at line {count}")
        self.show = ["trace-show", *["-A"] * arguments["--any-checkout"]]
        for option in "-C", "--name":
            self.show += [option, arguments[option]] if arguments[option] else []
        self.show += [word for root in arguments["--root"] for word in ("--root", root)]
        self.printer = output.Printer(arguments)

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        blame, patterns = self.blame, self.settings.patterns
        origins = blame.origins[self.range]
        commits = {origin.commit for origin in origins if origin}
        diffs = [diff for diff in blame.diffs if diff.revision.hash in commits]
        indexing = Indexing(self.selection.checkout, patterns)
        sessions = self.selection.sessions(indexing)
        added = {c.revision.hash: c.added for c in links.link(diffs, sessions, indexing, self.top)}
        edits = [at and added[at.commit].get(at.path, {}).get(at.number) for at in origins]
        masker = Masker(self.settings)
        details = moments.read(self.selection.archive, sessions, filter(None, edits), masker)
        self.status = self.selection.report()
        if blame.passed_over:
            output.warn(blame.passed_over)

        rows: list[tuple[output.Cell, ...]] = []
        texts = checksums.masked(blame.lines, patterns)[self.range]
        lines = zip(origins, edits, texts, strict=False)
        for number, (origin, edit, text) in enumerate(lines, self.range.start + 1):
            session = ts = prompt = show = None
            if edit and (moment := details.get((edit.session, edit.position))):
                session, ts, prompt = mask_id(edit.session), moment.ts, moment.prompt
                at = moment.call_id or ts
                show = shlex.join([*self.show, "--session", session, *(["--at", at] if at else [])])
            cells = session, times.to_second(ts), prompt, text.decode(errors="replace"), show
            rows.append((number, (origin and origin.commit) or None, *cells))
        self.printer.rows(COLUMNS.split(), rows, WIDE.split())
        first = next((row for row in rows if row[-1]), None)
        if first and self.printer.form == "terminal":
            sys.stdout.flush()
            output.warn(f"to see the edit of line {first[0]}: {first[-1]}")
        return self.status


def _line_range(text: str | None) -> slice:
    if text is None:
        return slice(0, None)
    if text and (given := re.fullmatch(r"(\d{0,9})(?:,(?:(\+?)(\d{1,9}))?)?", text)):
        start = int(given[1] or 1) - 1
        stop = None if given[3] is None else int(given[3]) + (start if given[2] else 0)
        if start >= 0 and (stop is None or stop > start):
            return slice(start, stop)
    raise UsageError(f"-L {text}: expected lines such as 10,20 or 10,+5, counted from 1")


main = TraceBlame.main
