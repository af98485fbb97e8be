"""The status line, its saved progress, and its set-up."""

import json
import os
from contextlib import suppress

import pytest

from tests.builders import Transcript, text, use
from tests.commands.test_trace_show import TOKEN, cached, settle
from wakeline.harnesses.claude_code import growing
from wakeline.harnesses.claude_code.status_line import Input
from wakeline.history import cache
from wakeline.reports.status import reading
from wakeline.reports.status.line import Status, status_of
from wakeline.trace import telemetry

LOCAL = ".claude/settings.local.json"


def long_session(machine):
    """About 1 MB, with 200 files changed and a test run that has not ended."""
    log = Transcript(cwd=machine.checkout)
    log.prompt(f"Use {TOKEN}")
    log.reply(use("Bash", "toolu_open", command=f"TOKEN={TOKEN} pytest | tail"))
    for number in range(200):
        log.call("Edit", "x" * 2000, file_path=f"{machine.checkout}/{number}.md", new_string=TOKEN)
        log.call("Login", TOKEN, password="hunter2hunter2")
    return log


def status(machine, path, *options):
    given = {"transcript_path": str(path), "session_id": "session-1", "cwd": str(machine.checkout)}
    return machine.run("trace-status", *options, stdin=json.dumps(given), cwd="/")


def test_the_line_follows_a_growing_log_and_equals_the_account(machine):
    log = long_session(machine)
    path = log.save(machine)
    assert status(machine, path).out.startswith("tests unknown · 200 files changed")
    assert list(machine.home.glob(".cache/wakeline/*checkpoint"))
    assert not any(each in cached(machine) for each in (TOKEN.encode(), b"hunter2"))
    log.result("toolu_open", "1 failed in 1s")
    log.reply(text("All tests pass."))
    log.save(machine)
    settle()
    line = status(machine, path).out
    assert line.startswith("tests failed · 200 files changed · ")
    assert "claim-backed" in line
    assert line == status(machine, path).out == machine.run("trace-status", "session-1").out
    shorter = Transcript(cwd=machine.checkout)
    shorter.prompt()
    shorter.save(machine)
    assert status(machine, path).out == "tests none · 0 files changed · no findings\n"


@pytest.mark.parametrize(
    "claim",
    ["mysql -u root \\\n  -phunter2hunter2 and all tests pass.", "Reset password: tests pass."],
)
def test_a_saved_claim_is_judged_as_it_was_written_and_holds_no_secret(machine, claim):
    log = Transcript(cwd=machine.checkout)
    log.prompt()
    log.reply(text(claim))
    log.records += long_session(machine).records
    for _ in range(2):
        log.prompt("Go on")
        assert "claim-backed" in status(machine, log.save(machine)).out
    assert list(machine.home.glob(".cache/wakeline/*checkpoint"))
    assert b"hunter2" not in cached(machine)


def test_the_line_follows_a_file_that_the_shell_wrote(machine):
    log = Transcript(cwd=machine.checkout)
    log.prompt()
    log.call("Bash", command="echo 'x = (' > a.py")
    path, written = log.save(machine), machine.checkout / "a.py"
    lines = []
    for content in "x = (", "x = 1":
        written.write_text(content)
        os.utime(written, (0, 0))
        settle()
        lines.append(status(machine, path).out)
        assert lines[-1] == status(machine, path, "--no-cache").out
    assert lines[0] != lines[1]


def test_a_pattern_that_spells_out_a_secret_is_not_saved_and_still_works(machine):
    (machine.checkout / ".wakeline-telemetry.json").write_text('{"mask": ["open sesame"]}')
    log = long_session(machine)
    log.records.insert(1, log.prompt("Say open sesame"))
    status(machine, log.save(machine))
    assert list(machine.home.glob(".cache/wakeline/*checkpoint"))
    assert b"sesame" not in cached(machine)
    log.call("Bash", "1 passed in 1s", command="pytest")
    assert status(machine, log.save(machine)).out.startswith("tests passed")


def test_killed_runs_finish_a_long_read_between_them(machine, monkeypatch, tmp_path):
    given = Input(str(long_session(machine).save(machine)), "session-1", None)
    folder, save = cache.Folder(str(tmp_path), ()), reading._save

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(reading, "_SAVE_AFTER_S", 0)
    monkeypatch.setattr(reading, "_save", save_and_die)
    found, runs = None, 0
    while found is None and (runs := runs + 1) < 20:
        with suppress(KeyboardInterrupt):
            found = status_of(given, None, telemetry.Settings(), folder)
    assert runs > 3
    assert found == status_of(given, None, telemetry.Settings(), None)
    assert found[:2] == Status("unknown", 200)[:2]


@pytest.mark.parametrize(("mode", "is_resumed"), [(0o600, True), (0o666, False)])
def test_a_checkpoint_that_others_can_write_is_not_loaded(
    machine, monkeypatch, tmp_path, mode, is_resumed
):
    given = Input(str(long_session(machine).save(machine)), "session-1", None)
    judge = reading.Reading(None, telemetry.Settings(), cache.Folder(str(tmp_path), ()), 1).judge
    judge(given, given.log())
    [checkpoint] = tmp_path.glob("*checkpoint")
    checkpoint.chmod(mode)
    resumed = []
    monkeypatch.setattr(growing.GrowingReader, "can_continue", lambda *_: resumed.append(True))
    judge(given, given.log())
    assert bool(resumed) == is_resumed


def test_a_missing_transcript_and_bad_input(machine):
    assert status(machine, machine.home / "new.jsonl").out.startswith("tests none · 0 files")
    for content, cause in ("{", "not the JSON"), ("[]", "no transcript_path"):
        result = machine.run("trace-status", stdin=content)
        assert (result.status, result.out, cause in result.err) == (1, "", True)


@pytest.mark.parametrize("before", [None, '{\n  "model": "opus"\n}\n'])
@pytest.mark.parametrize("also", [[], ["--local", "--harness", "claude-code"]])
def test_set_up_and_removal(machine, before, also):
    machine.run("git", "init", "-q")
    path = machine.checkout / LOCAL
    if before:
        path.parent.mkdir()
        path.write_text(before)
    assert not also or machine.run("trace-setup", *also).status == 0
    assert machine.run("trace-setup", "--status-line").status == 0
    setting = json.loads(path.read_text())["statusLine"]
    assert setting == {"type": "command", "command": "trace-status --color"}
    assert machine.run("trace-setup", "--status-line").out == "nothing to change\n"
    assert machine.run("trace-setup", "--remove").status == 0
    assert (path.read_text() if path.parent.exists() else None) == before


@pytest.mark.parametrize("place", [LOCAL, ".claude/settings.json", "~/.claude/settings.json"])
def test_set_up_keeps_the_users_own_status_line(machine, place):
    path = machine.home / place[2:] if place[0] == "~" else machine.checkout / place
    path.parent.mkdir()
    path.write_text(own := '{"statusLine": {"type": "command", "command": "mine"}}')
    result = machine.run("trace-setup", "--status-line")
    assert (result.status, "a status line of its own" in result.err) == (1, True)
    assert (machine.checkout / LOCAL).exists() == (place == LOCAL)
    machine.run("trace-setup", "--remove")
    assert path.read_text() == own
