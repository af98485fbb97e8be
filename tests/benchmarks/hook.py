"""Time trace-hook against a bare interpreter: python -m tests.benchmarks.hook"""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import REPOSITORY, Machine

MUST, AIM = 2.2, 1.7
LARGE_TRACE_BYTES = 100 << 20


def payload(session, number):
    """A finished shell call of 2 KB, with a secret to mask."""
    output = "tests/test_tokens.py::test_key PASSED\n" * 46
    return json.dumps(
        {
            "session_id": session,
            "hook_event_name": "PostToolUse",
            "tool_name": "Bash",
            "tool_use_id": f"call-{number}",
            "tool_input": {"command": "API_TOKEN=" + "x1" * 12 + " pytest -v"},
            "tool_response": {"stdout": output, "stderr": ""},
        }
    ).encode()


def medians(rounds=200):
    """Median seconds of `python`, and of a hook call on a `new` and on a `large` trace."""
    compileall.compile_dir(REPOSITORY / "lib", quiet=2)
    hook = [REPOSITORY / "bin" / "trace-hook", "--source", "claude-code", "--event", "PostToolUse"]
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine.under(Path(folder).resolve())
        (machine.checkout / ".wakeline-telemetry.json").write_text('{"enabled": true}')
        store = machine.checkout / "reports" / "telemetry"

        def timed(command, stdin):
            started = time.perf_counter()
            subprocess.run(command, input=stdin, cwd=machine.checkout, env=machine.env, check=True)
            return time.perf_counter() - started

        timed(hook, payload("large", "first"))
        large = store / "large" / "trace.jsonl"
        line = large.read_bytes().splitlines(keepends=True)[-1]
        with large.open("ab") as trace:
            trace.write(line * (LARGE_TRACE_BYTES // len(line)))
        lines_before = large.read_bytes().count(b"\n")

        times = {"python": [], "new": [], "large": []}
        for number in range(rounds):
            times["python"].append(timed([sys.executable, "-I", "-c", "pass"], b""))
            times["new"].append(timed(hook, payload(f"new-{number}", number)))
            times["large"].append(timed(hook, payload("large", number)))

        # The hook exits 0 whatever happens, so only the store shows that it did the work.
        assert large.read_bytes().count(b"\n") == lines_before + rounds
        assert len(list(store.glob("new-*/trace.jsonl"))) == rounds
    return {name: statistics.median(values) for name, values in times.items()}


def main():
    found = medians()
    for name, seconds in found.items():
        print(f"{name}\t{seconds * 1000:.1f} ms\t{seconds / found['python']:.2f} x")
    return int(max(found.values()) > MUST * found["python"])


if __name__ == "__main__":
    sys.exit(main())
