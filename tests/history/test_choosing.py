import os
import shutil
from datetime import UTC, datetime

import pytest

from tests.builders import EPOCH, Transcript, at, usage
from wakeline.history.choice import short_ids

DAY = 24 * 3600


@pytest.fixture
def two_sessions(machine):
    long, short = Transcript("abc-long"), Transcript("abd-short", start=2 * DAY)
    long.reply(tokens=usage(output=100))
    long.reply(tokens=usage(output=10), after=10 * DAY)
    short.reply()
    long.save(machine)
    short.save(machine)
    return machine


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["abc-long", "abd-short"]),
        (["--session", "last"], ["abc-long"]),
        (["--session", "abd"], ["abd-short"]),
        (["--since", "2026-03-04"], ["abc-long"]),
        (["--until", "2026-03-02"], ["abc-long"]),
        (["--until", "2026-03-03"], ["abc-long", "abd-short"]),
        (["--until", "2026-03-03T10:30+01:00"], ["abc-long"]),
        (["--since", at(2 * DAY)], ["abc-long", "abd-short"]),
        (["--since", f"{(datetime.now(UTC) - EPOCH).days - 5}d"], ["abc-long"]),
        (["--harness", "claude-code"], ["abc-long", "abd-short"]),
    ],
)
def test_choosing_keeps_lifetime_figures(two_sessions, options, expected):
    rows = two_sessions.rows("traces", *options)
    assert [row["id"] for row in rows] == expected
    assert all(row["out"] == {"abc-long": 110, "abd-short": 1}[row["id"]] for row in rows)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--session", "ab"], 1, "ambiguous"),
        (["--session", "zz"], 1, "no such session"),
        (["--since", "soon"], 2, "--since soon"),
        (["--harness", "claud"], 2, "claude-code"),
        (["--root", "absent"], 1, "absent: No such file"),
        (["--root", "/dev/null"], 1, "/dev/null: Not a directory"),
        (["-C", "absent"], 1, "absent"),
        (["-C", "/"], 3, "no checkout"),
        (["extra"], 2, "extra"),
        (["--bogus"], 2, "--bogus"),
        (["--root"], 2, "--root"),
        (["--json", "--tsv"], 2, "exclude"),
    ],
)
def test_endings(two_sessions, options, status, words):
    result = two_sessions.run("traces", *options)
    assert (result.status, result.out) == (status, "")
    assert result.err.startswith("traces: ")
    assert result.err.count("\n") == 1
    assert words in result.err


def test_no_match_is_one_line_and_no_error(two_sessions):
    line = "no session of -x\n"
    assert two_sessions.run("traces", "--name", "-x").out == line
    for option in ("--json", "--no-header"):
        result = two_sessions.run("traces", "--name", "-x", option)
        assert (result.status, result.out, result.err) == (0, "", line)


def test_absent_default_roots_are_named(machine):
    result = machine.run("sessions", env={"CLAUDE_CONFIG_DIR": str(machine.home / "moved")})
    assert result.status == 1
    assert str(machine.home / "moved") in result.err
    assert str(machine.checkout / "reports" / "telemetry") in result.err


@pytest.mark.parametrize("root", [".", ".claude", ".claude/projects", "renamed", "renamed/*"])
def test_a_root_is_recognised_whatever_it_is_called(two_sessions, root):
    home = two_sessions.home
    if root.startswith("renamed"):
        (home / ".claude" / "projects").rename(home / "renamed")
    folder = next(home.glob(root)) if "*" in root else home / root
    assert len(two_sessions.rows("traces", "--root", folder, "--root", folder)) == 2


def test_any_checkout_needs_none(two_sessions):
    assert len(two_sessions.rows("traces", "-A", cwd="/")) == 2


def test_any_checkout_works_in_a_directory_that_is_gone(two_sessions):
    result = two_sessions.run("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; traces -A")
    assert (result.status, len(result.table)) == (0, 2)


@pytest.mark.parametrize(
    ("closed", "mode", "root", "status"),
    [
        (".claude", 0o000, None, 0),
        (".claude/projects", 0o000, ".claude", 1),
        (".claude/projects", 0o444, ".claude/projects", 1),
    ],
)
def test_a_closed_folder_is_named(two_sessions, closed, mode, root, status):
    home = two_sessions.home
    unprivileged = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, since the superuser may read any folder")
        unprivileged = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    (home / closed).chmod(mode)
    result = two_sessions.run(*unprivileged, "traces", *(["--root", home / root] if root else []))
    (home / closed).chmod(0o700)
    assert result.status == status
    assert result.err.startswith(f"traces: {home / closed}: ")
    assert "Permission denied" in result.err


def test_ids_grow_only_where_they_would_be_alike():
    ids = ["12345678-aa", "12345678-ab", "12345678-b0", "1234567x-00", "short", "12345678"]
    assert short_ids(ids) == [*ids[:2], "12345678-b", "1234567x", "short", "12345678"]
