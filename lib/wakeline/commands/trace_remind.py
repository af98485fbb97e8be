"""trace-remind(1)."""

from __future__ import annotations

import json
import os
import sys
import threading

from wakeline import harnesses
from wakeline.base import checkout, private, worktrees
from wakeline.base.errors import Failure, UsageError, describe
from wakeline.base.sandbox import Needs
from wakeline.commands.command import Arguments, Command
from wakeline.harnesses import hooks, remind
from wakeline.harnesses.logs import Detail, Scope
from wakeline.history.archive import Archive
from wakeline.history.choice import pick
from wakeline.history.sources import Sources
from wakeline.io import jsonl, output
from wakeline.reports.reminder import reminder, reminding_rules
from wakeline.rules.scorer import scoring_of
from wakeline.session.analysis import SessionAnalysis
from wakeline.session.model import Session
from wakeline.trace import store, telemetry
from wakeline.trace.masking import Masker, mask_id

USAGE = """Tell an agent that ends its turn which rules it broke. The harnesses call this.

Usage: trace-remind --source NAME

Options:
  --source NAME       The harness whose stop hook sends its payload on stdin.
"""

_LONGEST_PAYLOAD = 16 << 20
_PATIENCE_S = remind.TIMEOUT_S - 10
_REMINDED = ".reminded"


class _NothingToSay(Exception):
    """The agent may stop, and that is no error."""


class TraceRemind(Command):
    name = "trace-remind"
    usage = USAGE
    # A harness takes the status 2 as an order to go on.
    usage_status = 1

    @classmethod
    def main(cls) -> int:
        try:
            status = super().main()
        except _NothingToSay:
            return 0
        except Exception as error:
            output.warn(describe(error))
            return 1
        return min(status, 1)

    def __init__(self, arguments: Arguments) -> None:
        source, known = arguments["--source"], harnesses.offering("remind")
        if source not in known:
            raise UsageError(f"--source {source}: expected one of {', '.join(known)}")
        self.stop_hook, payload = remind.stop_hook(source), _read_payload()
        delivery = hooks.adapter(source).translate(payload, self.stop_hook.event)
        # Some harnesses also run another's hook files.
        is_own = hooks.detect_sender(payload, source) == source
        if not (is_own and delivery.session and self.stop_hook.ends_a_turn(delivery)):
            raise _NothingToSay
        self.session_id = mask_id(delivery.session)
        self.root = root = checkout.find_root(_start_folder(source, delivery))
        self.recording = telemetry.load(root)
        self.scoring = scoring_of(root, self.recording)
        if not reminding_rules(self.scoring.settings):
            raise _NothingToSay
        # The log may lag behind the agent, and the recording hooks do not.
        trace = store.trace_path(root, telemetry.chosen_session() or self.session_id)
        files = filter(None, [self.stop_hook.log_file(delivery), trace])
        self.sources = Sources.of_files(list(filter(os.path.isfile, files)))
        self.folder = os.path.join(store.prepare(root), _REMINDED)
        private.make_folder(self.folder)

    def needs(self) -> Needs:
        trees = [self.root, *worktrees.readable(self.root)]
        return Needs(read=[*trees, *self.sources.readable], write=[self.folder])

    def run(self) -> int:
        deadline = threading.Timer(_PATIENCE_S, os._exit, [1])
        deadline.daemon = True
        deadline.start()
        session = self._read_session()
        message = reminder(session, self.scoring, Masker(self.recording))
        if message and self._is_first_in_turn(len(session.prompts)):
            print(json.dumps(self.stop_hook.answer(message)))
        return 0

    def _read_session(self) -> Session:
        archive = Archive(self.sources, Scope())
        found = archive.sessions(SessionAnalysis(lambda _: None, detail=Detail.COUNTS))
        chosen = pick(found, self.session_id)
        scorer = self.scoring.begin(chosen.id)
        for event in archive.events([chosen]):
            scorer.see(event)
        if archive.problems:  # What could not be read may excuse the agent.
            raise Failure(": ".join(min(archive.problems.items())))
        return scorer.session()

    def _is_first_in_turn(self, turn: int) -> bool:
        """Creating a file is atomic, so only one of two hooks that run at once succeeds."""
        path = os.path.join(self.folder, f"{store.folder_name(self.session_id)}.{turn}")
        try:
            os.close(private.open_file(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return False
        return True


def _read_payload() -> dict[str, object]:
    content = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_LONGEST_PAYLOAD)
    try:
        payload = jsonl.decode(content)
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise Failure("stdin is not the JSON of a stop hook")
    return payload


def _start_folder(source: str, delivery: hooks.Delivery) -> str:
    """Where the harness was started. The agent's shell may since have left the checkout."""
    variable = hooks.adapter(source).PROJECT_VARIABLE
    return (variable and os.environ.get(variable)) or delivery.text("cwd") or "."


main = TraceRemind.main
