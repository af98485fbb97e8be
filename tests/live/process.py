"""Run a program under a deadline, and leave none of its process group behind."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

DEADLINE_S = 120.0


class DeadlineError(Exception):
    pass


@contextmanager
def process_group(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, start_new_session=True, encoding="utf-8", **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run_program(
    command: Sequence[str | Path], *, cwd: Path, env: Mapping[str, str], deadline_s: float
) -> subprocess.CompletedProcess[str]:
    # Files, since a pipe stays open for as long as any detached child holds it.
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr,
    ):
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        status = None
        with (
            process_group(command, cwd=cwd, env=env, **streams) as process,
            suppress(subprocess.TimeoutExpired),
        ):
            status = process.wait(deadline_s)
        stdout.seek(0)
        stderr.seek(0)
        output, diagnostics = stdout.read(), stderr.read()
    if status is None:
        raise DeadlineError(f"{command[0]} still ran after {deadline_s} s\n{output}\n{diagnostics}")
    return subprocess.CompletedProcess(command, status, output, diagnostics)
