"""Do only the first stages of a command, on every core, to show what bounds its speed.

Usage: python stages.py STAGE
"""

import gc
import multiprocessing
import sys
from collections import deque
from functools import partial
from pathlib import Path

from wakeline.harnesses.logs import Detail, Scope, formats
from wakeline.io import textfiles
from wakeline.io.jsonl import Problems


def _consume(items):
    deque(items, maxlen=0)


def decode_transcript(log_format, log):
    from wakeline.harnesses.claude_code.records import DECODER

    for path in log.files:
        for lines in textfiles.line_batches(path):
            _consume(map(DECODER.scan, lines))


def decode_rollout(log_format, log):
    """The lines that the prefilter passes whatever came before them."""
    from wakeline.harnesses.codex import prefilter, records

    for path in log.files:
        for lines in textfiles.line_batches(path):
            kinds = zip(lines, prefilter.kinds_of(lines), strict=False)
            _consume(records.payload_of(line) for line, kind in kinds if kind is None)


def read_events(detail, log_format, log):
    _consume(log_format.read(log, detail, Problems()))


def build_session(log_format, log):
    from wakeline.session.builder import Keep, build

    build("any", log_format.read(log, Detail.EFFECTS, Problems()), Keep(charges=False))


STAGES = {
    "score: decode every line": ("claude-code", decode_transcript),
    "score: and make events": ("claude-code", partial(read_events, Detail.EFFECTS)),
    "score: and sessions with effects": ("claude-code", build_session),
    "Codex: choose and decode lines": ("codex", decode_rollout),
    "Codex: and make events": ("codex", partial(read_events, Detail.COUNTS)),
}


def _start_up(code):
    """The collector would take time that it does not take in a command."""
    return [sys.executable, "-I", "-c", f"import gc; gc.disable(); {code}; gc.freeze()"]


PRICES = {
    "cost: load the price tables": _start_up(
        "from wakeline.reports.prices import Prices; Prices.load(None).prepare()"
    )
}
STATUS_IMPORTS = {
    # `io.decoding` is msgspec without a backport that it does not need.
    "trace-status: import its libraries": _start_up(
        "import ctypes, docopt, pickle, platformdirs, stringzilla, tree_sitter, ujson, "
        "wakeline.io.decoding"
    ),
    "trace-status: and its own code": _start_up(
        "import platformdirs, tree_sitter, wakeline.commands.trace_status, "
        "wakeline.reports.status.reading"
    ),
}


def works(harness):
    """The rows for `timing.compare`."""
    return {name: [sys.executable, __file__, name] for name in STAGES if STAGES[name][0] == harness}


def _run(stage, log):
    harness, work = STAGES[stage]
    work(formats()[harness], log)


def main(stage):
    gc.set_threshold(100_000)  # As every command does.
    log_format = formats()[STAGES[stage][0]]
    root = Path(log_format.home).expanduser()
    logs = list(log_format.find(str(root), Scope(), Problems()))
    if not logs:
        sys.exit(f"{root}: no logs")
    with multiprocessing.Pool() as pool:
        _consume(pool.imap_unordered(partial(_run, stage), logs, chunksize=8))


if __name__ == "__main__":
    main(sys.argv[1])
