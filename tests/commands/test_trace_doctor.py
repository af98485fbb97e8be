import json
import os
import shutil
import time

import pytest

from tests.support import REPOSITORY, SCRIPTS, write_lines

CLAUDE = ".claude/settings.json"
DAY_S = 86_400


def examine(machine, *arguments, **options):
    """The exit status, and each check's status and detail."""
    result = machine.run(SCRIPTS / "trace-doctor", *arguments, **options)
    assert result.err == ""
    return result.status, {row["check"]: (row["status"], row["detail"]) for row in result.table}


def wire(machine, harness="claude-code", **options):
    assert machine.run(SCRIPTS / "trace-setup", "--harness", harness, **options).status == 0


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def transcript(machine, session, days_old=0):
    prompt = {"role": "user", "content": "Hello"}
    record = {"type": "user", "uuid": session, "sessionId": session, "message": prompt}
    record |= {"cwd": str(machine.checkout), "timestamp": "2026-03-01T10:00:00.000Z"}
    path = write_lines(machine.home / f".claude/projects/project/{session}.jsonl", [record])
    os.utime(path, (time.time() - days_old * DAY_S,) * 2)


def assert_row(row, status, *words):
    assert row[0] == status, row
    assert [word for word in words if word not in row[1]] == [], row


def test_before_set_up_nothing_is_broken_and_nothing_is_written(machine):
    (machine.home / ".claude").mkdir()

    status, rows = examine(machine, env={"PATH": str(SCRIPTS)})

    assert status == 0
    assert_row(rows["checkout"], "ok", str(machine.checkout), ".git")
    assert_row(rows["recording"], "warn", "off", "run trace-setup")
    assert_row(rows["round-trip"], "ok", str(SCRIPTS / "trace-hook"))
    assert_row(rows["claude-code.hooks"], "warn", "trace-setup --harness claude-code")
    assert_row(rows["codex"], "skipped", "not found")
    assert os.listdir(machine.checkout) == [".git"]


def test_after_set_up_and_a_session_all_is_well(machine):
    wire(machine, "gemini-cli")
    for ts in "2026-03-01T10:00:07Z", "2026-03-01T10:00:05Z":
        payload = {"session_id": "s", "hook_event_name": "SessionStart", "timestamp": ts}
        machine.run("trace-hook", "--source", "gemini-cli", stdin=json.dumps(payload))

    status, rows = examine(machine, "--harness=gemini-cli")

    assert status == 0
    assert_row(rows["recording"], "ok", "on", ".wakeline-telemetry.json")
    assert_row(rows["gemini-cli.hooks"], "ok", "wired")
    assert rows["gemini-cli.last-event"] == ("ok", "2026-03-01T10:00:07Z")
    assert rows["lost-events"] == ("ok", "none")
    assert "codex" not in rows


def test_the_environment_is_named_where_it_decides(machine):
    wire(machine)

    _, rows = examine(machine, env={"WAKELINE_TELEMETRY": "0", "WAKELINE_SANDBOX": "audit"})

    assert_row(rows["recording"], "warn", "off", "unset WAKELINE_TELEMETRY")
    assert_row(rows["sandbox"], "warn", "audit", "unset WAKELINE_SANDBOX")


@pytest.mark.parametrize(
    ("name", "content", "check", "words"),
    [
        (".claude/settings.local.json", '{"disableAllHooks": true}', "claude-code.hooks", "local"),
        ("~/.claude/settings.json", '{"disableAllHooks": true}', "claude-code.hooks", "disableAll"),
        (CLAUDE, '{"hooks": ', "claude-code.hooks", "not JSON: line 1"),
        (".wakeline-telemetry.json", '{"enabled": "maybe"}', "recording", "maybe"),
        (".wakeline.toml", "[[gate]]\nname = 3\n", "settings", "gate"),
        ("reports", "", "store", "no folder"),
    ],
)
def test_what_is_broken_fails_its_check_alone(machine, name, content, check, words):
    wire(machine)
    save(machine.checkout / name.replace("~", str(machine.home)), content)

    status, rows = examine(machine)

    assert status == 1
    assert [each for each, row in rows.items() if row[0] == "fail"] == [check]
    assert words in rows[check][1]


def test_the_nearer_setting_wins(machine):
    wire(machine)
    save(machine.home / CLAUDE, {"disableAllHooks": True})
    save(machine.checkout / ".claude/settings.local.json", {"disableAllHooks": False})

    assert examine(machine)[0] == 0


def test_a_wrapper_that_is_off_the_path_or_records_nothing_is_broken(machine):
    wire(machine)
    status, rows = examine(machine, env={"PATH": os.defpath})
    assert status == 1
    assert_row(rows["claude-code.hooks"], "fail", "not on the PATH")

    save(machine.home / "trace-hook", "#!/bin/sh\nexit 0\n")
    (machine.home / "trace-hook").chmod(0o755)
    status, rows = examine(machine, env={"PATH": str(machine.home)})
    assert status == 1
    assert_row(rows["round-trip"], "fail", "recorded nothing")


def test_a_full_path_in_the_hooks_is_checked(machine):
    wire(machine, env={"PATH": os.defpath})
    assert examine(machine, env={"PATH": os.defpath})[0] == 0

    path = machine.checkout / CLAUDE
    path.write_text(path.read_text().replace(str(SCRIPTS), "/moved"))
    assert_row(examine(machine)[1]["claude-code.hooks"], "fail", "/moved/trace-hook", "is gone")


def test_a_set_up_that_is_out_of_date_is_named(machine):
    wire(machine)
    machine.configure('[[gate]]\nname = "g"\ncommand = "ship"\nflag = "-y"\nrefusal.exit = 9\n')
    assert_row(examine(machine)[1]["claude-code.hooks"], "warn", "Bash(ship -y:*)")

    settings = json.loads((machine.checkout / CLAUDE).read_text())
    del settings["hooks"]["PostToolUseFailure"]
    save(machine.checkout / CLAUDE, settings)
    assert_row(examine(machine)[1]["claude-code.hooks"], "warn", "1 of", "missing")


@pytest.mark.parametrize(
    ("harness", "name", "content", "status"),
    [
        ("copilot-cli", ".copilot/config.json", '// Mine\n{"trustedFolders": ["ABOVE"]}', "ok"),
        ("copilot-cli", ".copilot/config.json", '{"trustedFolders": ["HERE-2", 7]}', "warn"),
        ("mistral-vibe", ".vibe/trusted_folders.toml", 'trusted = ["ABOVE"]', "ok"),
        ("mistral-vibe", ".vibe/trusted_folders.toml", 'trusted=["/"]\nuntrusted=["HERE"]', "warn"),
        ("gemini-cli", ".gemini/trustedFolders.json", '{"HERE-2": "TRUST_PARENT"}', "ok"),
        ("gemini-cli", ".gemini/trustedFolders.json", '{"HERE-2": "TRUST_FOLDER"}', "warn"),
        ("codex", ".codex/config.toml", 'projects."HERE".trust_level = "trusted"', "warn"),
    ],
)
def test_trust_is_read_from_the_users_settings(machine, harness, name, content, status):
    wire(machine, harness)
    content = content.replace("ABOVE", str(machine.checkout.parent))
    save(machine.home / name, content.replace("HERE", str(machine.checkout)))

    _, rows = examine(machine)

    assert rows[f"{harness}.trust"][0] == status
    assert "unread" not in rows


def test_a_session_that_no_hook_saw_is_noticed(machine):
    wire(machine)
    transcript(machine, "earlier", days_old=1)
    assert examine(machine)[1]["claude-code.last-event"] == ("ok", "none yet")

    transcript(machine, "later", days_old=-1)
    _, rows = examine(machine)
    assert_row(rows["claude-code.logs"], "ok", "2 sessions")
    assert_row(rows["claude-code.last-event"], "warn", "a session has run since")


def test_lost_events_are_counted_with_the_last_cause(machine):
    wire(machine)
    for _ in range(2):
        machine.run("trace-hook", "--source", "codex", "--event", "Stop", stdin="{broken")

    assert_row(examine(machine)[1]["lost-events"], "warn", "2 events", "codex Stop", "JSON")


def test_logs_near_deletion_are_counted_unless_they_are_kept(machine):
    for session, days_old in ("fresh", 22), ("old", 24), ("older", 29):
        transcript(machine, session, days_old)
    assert_row(examine(machine)[1]["claude-code.retention"], "warn", "2 sessions", "import-logs")

    assert machine.run("import-logs", "--session", "older").status == 0
    assert_row(examine(machine)[1]["claude-code.retention"], "warn", "1 session ")

    save(machine.home / CLAUDE, {"cleanupPeriodDays": 365})
    assert_row(examine(machine)[1]["claude-code.retention"], "ok", "365 days")


def test_it_names_the_rules_that_a_harness_cannot_answer(machine):
    wire(machine, "copilot-cli")
    wire(machine, "claude-code")

    _, rows = examine(machine)

    assert_row(rows["copilot-cli.rules"], "warn", "refusal-not-retried", "refused")
    assert rows["claude-code.rules"] == ("ok", "every rule can be scored")

    own = '[[rule]]\nname = "ours"\ncall.outcome = "interrupted"\nnever = true\n'
    machine.configure(f'rules.refusal-not-retried = "off"\n{own}')
    _, detail = examine(machine)[1]["copilot-cli.rules"]
    assert "ours (" in detail
    assert "refusal-not-retried" not in detail


def test_without_a_checkout_it_says_so(machine):
    result = machine.run("trace-doctor", cwd=machine.home)

    assert result.status == 3
    assert [(row["check"], row["status"]) for row in result.table] == [("checkout", "fail")]


@pytest.mark.parametrize(
    ("harness", "name", "content", "quirk"),
    [
        ("claude-code", CLAUDE, b"{} // Ours", "comments"),
        ("claude-code", CLAUDE, b'\xef\xbb\xbf{"url": "https://example.com"}', None),
        ("gemini-cli", ".gemini/settings.json", b"{} // Ours", None),
        ("gemini-cli", ".gemini/settings.json", b'{"a": [1,]}', "trailing commas"),
        ("codex", ".codex/hooks.json", "{}".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_its_harness_cannot_read_is_broken(machine, harness, name, content, quirk):
    (machine.checkout / name).parent.mkdir()
    (machine.checkout / name).write_bytes(content)

    said = machine.run("trace-setup", "--harness", harness).out
    status, rows = examine(machine)

    complaint = f"cannot read {name} with {quirk}"
    noticed = complaint in said, complaint in rows[f"{harness}.hooks"][1], status == 1
    assert noticed == (quirk is not None,) * 3


def test_a_hook_without_a_python_of_its_own_is_explained(machine):
    folder = machine.home / ".local/bin"
    folder.mkdir(parents=True)
    shutil.copy(REPOSITORY / "bin/trace-hook", folder)
    env = {"PATH": f"{folder}{os.pathsep}{os.defpath}"}

    setup = machine.run(SCRIPTS / "trace-setup", "--harness", "codex", env=env)
    status, rows = examine(machine, env=env)

    assert "pip install --user" in setup.err
    assert status == 1
    assert_row(rows["round-trip"], "fail", "pip install --user", "pipx")
