"""trace-export(1)."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator

from wakeline.base.errors import Failure, UsageError
from wakeline.base.sandbox import Needs
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Arguments, Command
from wakeline.export import atif, masked
from wakeline.export.otlp import MAX_REQUEST_BYTES, as_json, environment, spans
from wakeline.export.summary import Summary, SummaryAnalysis, summarise
from wakeline.history.scan import SessionInfo
from wakeline.io import jsonl, output, readable
from wakeline.io.destination import Destination
from wakeline.io.progress import Progress
from wakeline.reports.account.reports import Report, report_of
from wakeline.reports.prices import Prices
from wakeline.reports.spending import cost_of
from wakeline.rules.rows import Scorecard
from wakeline.rules.scorer import scoring_of
from wakeline.session.model import Session
from wakeline.trace import telemetry
from wakeline.trace.events import Event
from wakeline.trace.masking import Masker

USAGE = f"""Export the last session, another, or those in logs and traces, with secrets masked.

Usage: trace-export [options] [--root DIR]... [--] [FILE...]

Options:
  --format FORMAT     html, markdown, atif or otlp. By default a page, or Markdown for a .md file.
  -o PATH             Write to this file, not to stdout.
  --all               Every chosen session, not only the last; in html, an overview.
  --protobuf          With otlp: the binary encoding, not JSON.
  --per-session       With otlp: a request for each session, one on each line.
{selection_options.OPTIONS}"""


class TraceExport(Command):
    name = "trace-export"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        formats = {
            "html": self._html,
            "markdown": self._markdown,
            "atif": self._atif,
            "otlp": self._otlp,
        }
        self.path = arguments["-o"]
        chosen = arguments["--format"]
        if chosen is None:
            chosen = _default_format(self.path)
        if chosen not in formats:
            raise UsageError(f"--format {chosen}: expected one of {', '.join(formats)}")
        for option in "--protobuf", "--per-session":
            if arguments[option] and chosen != "otlp":
                raise UsageError(f"{option} needs --format otlp")
        self.export, self.every = formats[chosen], arguments["--all"]
        self.per_session = arguments["--per-session"]
        self.encode_otlp = _otlp_encoder(arguments["--protobuf"], self.per_session)

        self.selection = selection.Selection(arguments)
        self.settings = telemetry.load(self.selection.checkout)
        self.masker = Masker(self.settings)
        only_own = self.selection.archive.is_of_any_checkout
        self.scoring = scoring_of(self.selection.checkout, self.settings, only_own=only_own)
        self.destination = Destination(self.path)
        if arguments["--protobuf"] and self.destination.is_terminal():
            raise UsageError("--protobuf is not for a terminal: give -o PATH, or use a pipe")

    def needs(self) -> Needs:
        return self.selection.needs

    def run(self) -> int:
        self.destination.write(self.export())
        return self.selection.report()

    def _html(self) -> Iterator[bytes]:
        from wakeline.export.html import overview, report

        sessions, analysis = self._sessions(), SummaryAnalysis(self.scoring, self.masker)
        prices = Prices.load(self.selection.cache_folder)
        if self.every or len(sessions) > 1:
            summarised = self.selection.archive.analyse(sessions, analysis)
            yield from overview.page(
                [(self._report(info, info.result, prices), info.result) for info in summarised]
            )
            return
        masker = masked.whole_text_masker(self.settings)
        for info, events in self._read(sessions):
            summary = self._summary(info, events)
            session = masked.with_changes(info.id, events, masker, self.selection.checkout)
            yield from report.page(self._report(info, summary, prices), session, summary)

    def _markdown(self) -> Iterator[bytes]:
        """As in html, many sessions get only their accounts."""
        from wakeline.export import markdown
        from wakeline.reports.conversation.entries import Conversation

        sessions, prices = self._sessions(), Prices.load(self.selection.cache_folder)
        is_whole = not self.every and len(sessions) == 1
        for info, events in self._read(sessions):
            report = self._report(info, self._summary(info, events), prices)
            facts = [*readable.short_ids([report.session]), *report.facts()]
            lines = list(markdown.account(report.account, facts, is_whole=is_whole))
            if is_whole:
                conversation = Conversation(info.id, events, self.selection.checkout, self.masker)
                lines += markdown.conversation(conversation.entries())
            yield "\n".join([*lines, "\n"]).encode()

    def _atif(self) -> Iterator[bytes]:
        for info, events in self._read(self._sessions()):
            yield jsonl.encode(atif.trajectory(*self._masked(info, events))).encode() + b"\n"

    def _otlp(self) -> Iterator[bytes]:
        overrides, size = environment.resource(), 0
        for piece in self.encode_otlp(
            spans.trace(*self._masked(info, events), self._card(info, events), overrides)
            for info, events in self._read(self._sessions())
        ):
            size += len(piece)
            yield piece
        if size > MAX_REQUEST_BYTES and not self.per_session:
            output.warn(
                f"a Collector refuses a request of over {MAX_REQUEST_BYTES >> 20} MiB by default, "
                "such as this one; --per-session makes smaller ones"
            )

    def _read(self, sessions: list[SessionInfo]) -> Iterator[tuple[SessionInfo, list[Event]]]:
        archive, has_read_any = self.selection.archive, False
        with Progress("exporting", archive.size_of(sessions), self.destination.file):
            for info, events in archive.events_by_session(sessions):
                has_read_any = True
                yield info, events
        if sessions and not has_read_any:
            self.selection.report()
            raise Failure("no session could be exported")

    def _sessions(self) -> list[SessionInfo]:
        sessions = self.selection.last_or_all(self.selection.usage(), every=self.every)
        if self.path and os.path.isfile(self.path):
            logs = (log for session in sessions for log in self.selection.archive.logs_of(session))
            read = {*self.selection.files, *(path for log in logs for path in log.files)}
            if any(_is_same_file(self.path, each) for each in read):
                raise Failure(f"{self.path}: is an input of this export, and is left as it is")
        return sessions

    def _masked(self, info: SessionInfo, events: list[Event]) -> tuple[SessionInfo, Session]:
        return masked.info(info, self.masker), masked.session(info.id, events, self.masker)

    def _unmasked(self, info: SessionInfo, events: list[Event]) -> Session:
        """Verdicts come from the unmasked events, so that they are those of `score`."""
        scorer = self.scoring.begin(info.id)
        for event in events:
            scorer.see(event)
        return scorer.session()

    def _card(self, info: SessionInfo, events: list[Event]) -> Scorecard:
        return masked.card(self.scoring.score(self._unmasked(info, events)), self.masker)

    def _summary(self, info: SessionInfo, events: list[Event]) -> Summary:
        return summarise(self._unmasked(info, events), self.scoring, self.masker)

    def _report(self, info: SessionInfo, summary: Summary, prices: Prices | None) -> Report:
        return report_of(info, summary.account, cost_of(summary.charges, prices), self.masker)


def _default_format(path: str | None) -> str:
    """HTML, unless the output is a terminal, a Markdown file or a .json file."""
    if path is None and sys.stdout.isatty():
        raise UsageError("a page is not for a terminal: give -o FILE.html, or a --format")
    if path and path.lower().endswith(".json"):
        raise UsageError(f"-o {path}: give --format atif or --format otlp")
    return "markdown" if path and path.lower().endswith((".md", ".markdown")) else "html"


def _is_same_file(target: str, source: str) -> bool:
    try:
        return os.path.samestat(os.stat(target), os.stat(0 if source == "-" else source))
    except OSError:
        return False


def _otlp_encoder(
    protobuf: bool, per_session: bool
) -> Callable[[Iterable[spans.Trace]], Iterator[bytes]]:
    if not protobuf:
        return as_json.encode_each if per_session else as_json.encode
    if per_session:
        raise UsageError(
            "--per-session excludes --protobuf, whose requests cannot be told apart in one file; "
            "export each session by its id"
        )
    try:
        from wakeline.export.otlp.as_protobuf import encode
    except ImportError:
        raise Failure(
            "--protobuf needs the package opentelemetry-proto: install Wakeline with its extra "
            "[otlp], or run: pipx inject wakeline opentelemetry-proto"
        ) from None
    return encode


main = TraceExport.main
