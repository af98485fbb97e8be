"""Each test runs a real Command whose work is one forbidden or one permitted act."""

import socket
import sys

import pytest

from tests.builders import Transcript, project_folder
from wakeline.base.sandbox import landlock
from wakeline.commands.command import Command

PROBE = """
import os, socket, subprocess, sys
from wakeline.commands import selection, selection_options
from wakeline.commands.command import Command

class Probe(Command):
    name = "probe"
    usage = "Usage: probe [options] [--root DIR]... ACT\\n" + selection_options.OPTIONS

    def __init__(self, arguments):
        self.act, self.selection = arguments["ACT"], selection.Selection(arguments)

    def needs(self):
        return self.selection.needs

    def run(self):
        try:
            exec(self.act)
        except PermissionError:
            print("denied")
        else:
            print("done")
        return 0

sys.exit(Probe.main())
"""
RULESET = landlock.Ruleset.open(network=False)
needs_landlock = pytest.mark.skipif(RULESET is None, reason="this kernel has no Landlock")


@pytest.fixture(params=[pytest.param("require", marks=needs_landlock), "audit"])
def mode(request):
    return request.param


@pytest.fixture
def attempt(machine):
    Transcript().save(machine)

    def run(act, mode):
        result = machine.run(sys.executable, "-I", "-c", PROBE, act, env={"WAKELINE_SANDBOX": mode})
        assert result.err == ""
        return result.out.strip()

    return run


@pytest.mark.parametrize(
    "act",
    [
        "open(os.path.expanduser('~/.claude/.credentials.json')).read()",
        "os.listdir(os.path.expanduser('~'))",
        "open('new', 'w')",
        "open('kept', 'a')",
        "os.remove('kept')",
        "os.rename('kept', 'moved')",
        "os.mkdir('folder')",
        "os.truncate('kept', 0)",
        "subprocess.run(['/bin/sh', '-c', 'true'])",
        "subprocess.run([sys.executable, '-c', 'pass'])",
    ],
)
def test_denies_what_works_without_it(machine, attempt, mode, act):
    (machine.home / ".claude" / ".credentials.json").write_text("{}")
    (machine.checkout / "kept").write_text("text")

    assert attempt(act, mode) == "denied"
    assert sorted(path.name for path in machine.checkout.iterdir()) == [".git", "kept"]
    assert (machine.checkout / "kept").read_text() == "text"
    assert attempt(act, "off") == "done"


def test_permits_the_checkout_the_logs_and_late_imports(machine, attempt, mode):
    (machine.checkout / "kept").write_text("text")
    logs = str(project_folder(machine))
    assert attempt(f"open('kept').read(); os.listdir({logs!r}); import sqlite3", mode) == "done"


@pytest.mark.parametrize(
    ("kind", "act"),
    [
        (socket.SOCK_STREAM, "socket.socket().connect({address})"),
        (socket.SOCK_DGRAM, "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})"),
    ],
)
def test_denies_a_listener_on_loopback(attempt, mode, kind, act):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        act = act.format(address=listener.getsockname())
        assert attempt(act, mode) == "denied"
        assert attempt(act, "off") == "done"


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_names_a_link_that_leads_out_of_a_log_folder(machine, mode, start):
    for name in ("one", "two"):
        large = Transcript(name)
        large.call("Read", "x" * (9 << 20))  # Enough work for the workers to be used.
        large.save(machine)
    outside = Transcript("outside")
    outside.reply()
    link = project_folder(machine) / "link.jsonl"
    link.symlink_to(outside.write(machine.home / "private.jsonl"))
    env = {"WAKELINE_START": start, "WAKELINE_WORKERS": "2"}

    confined = machine.run("traces", env=env | {"WAKELINE_SANDBOX": mode})
    assert [row["session"] for row in confined.table] == ["one", "two"]
    assert f"{link}: not read: Permission denied" in confined.err
    free = machine.run("traces", env=env | {"WAKELINE_SANDBOX": "off"})
    assert "outside" in free.out


def test_require_fails_without_the_kernel(machine):
    without = (
        "from wakeline.base.sandbox import landlock; landlock.Ruleset.open = lambda **_: None\n"
    )
    Transcript().save(machine)
    command = (sys.executable, "-I", "-c", without + PROBE, "open('new', 'w')")
    assert machine.run(*command).out == "denied\n"
    result = machine.run(*command, env={"WAKELINE_SANDBOX": "require"})
    assert (result.status, result.out) == (1, "")
    assert "no Landlock" in result.err


def test_an_unknown_mode_is_no_reason_to_go_without(machine):
    Transcript().save(machine)
    result = machine.run("traces", env={"WAKELINE_SANDBOX": "of"})
    assert result.status == 1
    assert "WAKELINE_SANDBOX" in result.err


def test_a_command_without_a_declaration_does_not_start():
    class Careless(Command):
        def __init__(self, arguments):
            pass

        def run(self):
            return 0

    with pytest.raises(TypeError, match="needs"):
        Careless({})
