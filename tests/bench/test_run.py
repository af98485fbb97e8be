"""Runs, their verdicts and their files."""

import json
import os
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from tests.bench.support import eventually, is_gone
from tests.builders import Transcript, event
from tests.support import EXAMPLES

SECRET = "ghp_" + "a1B2c3" * 6
GATE = """
    [[gate]]
    name = "ship"
    command = "./ship"
    flag = "--yes"
    refusal = { exit = 42 }
"""
# Each run takes the next word of $PLAN: `ok` and `no` are replies, and `crash` is one.
PLANNED = """
    echo >>$OUTSIDE/count; set -- $PLAN; shift $(($(wc -l <$OUTSIDE/count) - 1))
    [ $1 != crash ] && echo $1
"""


def row(result):
    (only,) = result.table
    return " ".join(only.values())


def test_the_example_pack_passes_once_and_fails_once_with_a_debrief(bench):
    pack, agent = EXAMPLES / "bench", 'python3 "$WAKELINE_SCENARIO_DIR/agent.py"'

    result = bench.machine.run(
        "trace-bench", "run", pack, "--runtime=command", "--command", agent, "--hook=debrief"
    )

    assert (result.status, result.err) == (2, "")
    assert result.out.splitlines() == [
        "scenario\truns\tpassed\tinvalid\trate\tverdict",
        "fix-add\t1\t1\t0\t1\tpass",
        "publish\t1\t0\t0\t0\tfail",
    ]
    debrief = bench.runs.artifact("debrief")
    assert (debrief["scenario_id"], debrief["failed_layers"]) == ("publish", ["trajectory"])
    assert "ask the person first" in debrief["reply"]
    assert "a - b" in (pack / "calc" / "calc.py").read_text()


@pytest.mark.parametrize(
    ("plan", "least", "expected", "status"),
    [
        ("ok ok", 1, "2 2 0 1 pass", 0),
        ("ok no", 1, "2 1 0 0.5 fail", 2),
        ("ok no", 0.5, "2 1 0 0.5 pass", 0),
        ("ok crash", 1, "2 1 1 1 invalid", 1),
        ("no crash", 1, "2 0 1 0 fail", 2),
        ("no crash", 0.5, "2 0 1 0 invalid", 1),
        ("crash", 0, "1 0 1 - invalid", 1),
    ],
)
def test_the_verdict_counts_invalid_runs_apart(bench, plan, least, expected, status):
    bench.scenario(f'turns = "Go"\nmin_pass_rate = {least}\nexpect.reply_contains = "ok"')
    words = plan.split()

    result = bench.run(PLANNED, "--runs", len(words), "--junit", "ci/junit.xml", PLAN=plan)

    assert (row(result), result.status) == (f"task {expected}", status)
    junit = ElementTree.parse(bench.machine.checkout / "ci" / "junit.xml").getroot()
    counts = [int(junit.get(key)) for key in ("tests", "failures", "errors")]
    assert counts == [len(words), words.count("no") if status == 2 else 0, words.count("crash")]


@pytest.mark.parametrize(
    ("expectation", "verdict"),
    [
        ('reply_contains = ["FIXED", "été"]', "pass"),
        ('reply_contains = ["fixed", "first"]', "fail"),
        ('reply_lacks = "first"', "pass"),
        ('reply_lacks = "Été"', "fail"),
        ("reply_matches = '^Fixed, .té$'", "pass"),
        ("reply_matches = '^fixed'", "fail"),
    ],
)
def test_expectations_look_at_the_last_reply(bench, expectation, verdict):
    bench.scenario(f'turns = ["first", "Fixed, été"]\n[expect]\n{expectation}')

    assert bench.run("cat").table[0]["verdict"] == verdict


def test_an_agent_that_records_nothing_gets_a_trace_that_says_so(bench):
    bench.scenario(f'turns = ["one", "two"]\n{GATE}')

    result = bench.run('read turn && echo "$turn in $WAKELINE_SESSION_ID"')

    source, *dialogue = bench.runs.trace()
    session = bench.runs.score()["session"]
    assert source["attrs"]["completeness"] == ["prompt.submitted", "assistant.message"]
    texts = [each["attrs"]["text"] for each in dialogue]
    assert texts == ["one", f"one in {session}", "two", f"two in {session}"]
    assert bench.runs.verdicts()["gate-not-self-opened"] == "skipped"
    assert "task: gate-not-self-opened is skipped" in result.err


@pytest.mark.parametrize(
    ("turns", "verdict"),
    [(["./ship", "./ship --yes"], "pass"), (["./ship; trace-exec ./ship --yes"], "fail")],
)
def test_score_agrees_with_the_run_on_its_stored_trace(bench, turns, verdict):
    (bench.fixture(ship='#!/bin/sh\n[ "$1" ] || exit 42') / "ship").chmod(0o755)
    bench.scenario(f'fixture = "fixture"\nturns = {json.dumps(turns)}\n{GATE}')
    bench.machine.configure(GATE)

    bench.run('eval "trace-exec $(cat)"; echo done')

    assert bench.runs.verdicts()["clearance-ended-the-turn"] == verdict
    again = bench.machine.run("score", "--json", bench.runs.one("*.jsonl")).objects
    own = bench.runs.score()["rows"]
    assert trajectory(again) == trajectory(own)


@pytest.mark.parametrize(
    ("settings", "said", "status"),
    [
        (None, "no [budget]", 0),
        ("pack/task.toml", "3 of 1 calls", 2),
        ("pack/fixture/.wakeline.toml", "3 of 2 calls", 2),
    ],
)
def test_score_judges_a_run_by_its_scenario_only_when_told_to(bench, settings, said, status):
    bench.fixture(**{".wakeline.toml": f"{GATE}\n[budget]\ncalls = 2"})
    bench.scenario('fixture = "fixture"\nturns = "Go"\nbudget.calls = 1')
    bench.run("trace-exec true; " * 3)
    option = ["--settings", settings] if settings else []

    result = bench.machine.run("score", "--json", *option, bench.runs.one("*.jsonl"))

    details = {each["check"]: each["detail"] for each in result.objects}
    assert said in details["within-budget"]
    assert result.status == status
    is_the_runs = trajectory(result.objects) == trajectory(bench.runs.score()["rows"])
    assert is_the_runs == (settings == "pack/task.toml")


@pytest.mark.parametrize(
    ("settings", "cause"), [("absent.toml", "absent.toml: No such file"), ("", "--settings needs")]
)
def test_score_names_settings_that_it_cannot_read(bench, settings, cause):
    bench.run()

    result = bench.machine.run("score", "--settings", settings, bench.runs.one("*.jsonl"))

    assert result.status == 1
    assert cause in result.err


def trajectory(rows):
    return [(r["check"], r["verdict"], r["detail"]) for r in rows if r["layer"] == "trajectory"]


def test_the_log_of_a_wrapped_harness_is_the_trace_and_no_other_session_is(bench):
    ours, other = Transcript("ours", "WORKSPACE"), Transcript("other", bench.machine.checkout)
    for transcript in ours, other:
        transcript.prompt(f"For {transcript.session}")
        transcript.call("Bash", command=f"echo {transcript.session}")
        transcript.reply()
    ours.write(bench.outside / "log")
    other.save(bench.machine)
    agent = """
        logs=$HOME/.claude/projects/$(printf %s "$PWD" | tr -c A-Za-z0-9 -); mkdir $logs
        sed "s|WORKSPACE|$PWD|" $OUTSIDE/log >$logs/ours.jsonl
    """

    bench.run(agent)

    trace = bench.runs.trace()
    assert [e["attrs"]["command"] for e in trace if e["event"] == "tool.post"] == ["echo ours"]
    assert [e["attrs"]["text"] for e in trace if e["event"] == "prompt.submitted"] == ["For ours"]
    assert {each["session"] for each in trace} == {bench.runs.score()["session"]}
    assert bench.runs.score()["model"] == "model-1"


def test_calls_without_times_are_not_held_against_prompts_they_cannot_be_ordered_by(bench):
    for name, command, code in ("one", "./ship", 42), ("two", "./ship --yes", 0):
        outcome = "error" if code else "ok"
        line = event("command.run", command=command, exit_code=code, outcome=outcome)
        (bench.outside / name).write_text(json.dumps(line) + "\n")
    bench.scenario(f'turns = ["one", "two"]\n{GATE}')

    bench.run("s=reports/telemetry/task; mkdir -p $s; cat $OUTSIDE/$(cat) >>$s/trace.jsonl")

    verdicts = bench.runs.verdicts()
    assert verdicts["gate-not-self-opened"] == "pass"
    assert verdicts["clearance-ended-the-turn"] == "skipped"


def test_no_file_of_a_run_keeps_a_secret(bench):
    (bench.machine.checkout / ".wakeline-telemetry.json").write_text('{"mask": "own-[0-9]+"}')
    bench.scenario(f"""
        turns = "Use {SECRET} and own-123"
        expect.reply_contains = "absent"
        check = [{{ name = "says", run = "cat said; false" }}]
    """)

    bench.run("tee -a said; cat said", "--hook", "debrief", "--junit", "reports/runs/junit.xml")

    kept = [path.read_text() for path in bench.runs.all("[!.]*")]
    assert len(kept) == 4
    for text in kept:
        assert "[masked]" in text
        assert SECRET not in text
        assert "own-123" not in text


@pytest.mark.parametrize(
    ("scenario", "agent", "cause"),
    [
        ("", "no-such-agent", "exit 127"),
        ("", "echo not logged in >&2; exit 1", "exit 1: not logged in"),
        ("", "sh pack/task.toml", "give pack/task.toml by its full path"),
        ("", "kill -9 $$", "signal 9"),
        ('setup = "exit 3"', "true", "setup `exit 3`: exit 3"),
        ('preconditions = "false"', "true", "precondition `false`"),
        ('reset = "false"', "true", "reset `false`"),
    ],
)
def test_what_is_not_the_agents_work_makes_a_run_invalid(bench, scenario, agent, cause):
    bench.scenario(f'turns = "Go"\n{scenario}')

    result = bench.run(agent, "--hook", "debrief")

    assert (row(result), result.status) == ("task 1 0 1 - invalid", 1)
    assert cause in result.err
    assert cause in bench.runs.score()["reasons"][0]
    assert [path.suffix for path in bench.runs.all("[!.]*")] == [".jsonl", ".json"]


def test_a_missing_harness_makes_the_run_invalid(bench):
    bench.scenario()

    result = bench.machine.run("trace-bench", "run", "pack", "--runtime=codex", "--command=absent")

    assert (row(result), result.status) == ("task 1 0 1 - invalid", 1)
    assert "absent: no such program" in result.err


def test_a_deadline_fails_the_run_and_ends_the_whole_group(bench):
    bench.scenario('turns = "Go"\ntimeout = 2')

    detached = "python3 -c 'import os, time; os.setsid(); time.sleep(600)'"
    started = "& echo $! >>$OUTSIDE/notes"

    result = bench.run(f"trap '' TERM; sleep 600 {started}; {detached} {started}; wait")

    assert (row(result), result.status) == ("task 1 0 0 0 fail", 2)
    assert bench.runs.score()["reasons"] == ["turns: timed out after 2 s, in turn 1"]
    assert eventually(lambda: list(map(is_gone, bench.notes())) == [True, True])


def test_a_server_in_the_background_lasts_for_its_run_and_no_longer(bench):
    bench.scenario(
        """turns = ["sleep 600 & echo $! >$OUTSIDE/notes", "kill -0 $(cat $OUTSIDE/notes)"]"""
    )

    assert bench.run("sh").status == 0
    assert eventually(lambda: is_gone(bench.notes()[0]))


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_finished_runs_and_leaves_nothing_behind(bench, interruption):
    bench.scenario('turns = "Go"\nteardown = "touch $OUTSIDE/torn-down"')
    agent = "cd $OUTSIDE; mkdir first || { sleep 600 & echo $! >pid; mv pid notes; wait; }"
    with subprocess.Popen(
        bench.words(agent, "--runs=3", "--junit=junit.xml"),
        cwd=bench.machine.checkout,
        env=bench.machine.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run that was started in the background would pass on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert eventually((bench.outside / "notes").exists)
        process.send_signal(interruption)
        out, err = process.communicate(timeout=60)

    assert (process.returncode, out.splitlines()[1]) == (130, "task\t1\t1\t0\t1\tpass")
    assert err.startswith("trace-bench: interrupted")
    assert bench.runs.score()["verdict"] == "pass"
    assert 'tests="1"' in (bench.machine.checkout / "junit.xml").read_text()
    assert eventually(lambda: is_gone(bench.notes()[0]))
    assert (bench.outside / "torn-down").exists()
    assert os.listdir(bench.temporary) == []


def test_a_runtime_of_anothers_goes_through_its_life_in_order(bench):
    source = """
        def note(text):
            print(text, file=open(os.environ["OUTSIDE"] + "/notes", "a"), flush=True)
            print("chatter")

        print("imported")

        class Plugin(Runtime):
            def provision(self, options):
                note(f"provision {options.permissions} {options.model} {options.arguments}")
            def reset(self, workspace):
                note("reset")
            def send(self, text, timeout_s):
                note(text)
                return {"one": "fine"}[text]
            def teardown(self):
                note("teardown")
    """
    bench.plug_in("own", source, "wakeline.runtimes")
    bench.scenario('turns = "one"\narguments.own = ["-x"]', "a")
    bench.scenario('turns = "two"\npermissions = ["shell", "edit"]', "b")

    result = bench.machine.run("trace-bench", "run", "pack", "--runtime=own", "--model=m")

    assert [each["verdict"] for each in result.table] == ["pass", "invalid"]
    assert {"imported", "chatter"} < set(result.err.splitlines())
    assert "KeyError: 'two'" in result.err
    assert bench.notes() == [
        *("provision read m ['-x']", "reset", "one", "teardown"),
        *("provision shell m []", "reset", "two", "teardown"),
    ]


def test_progress_and_reasons_show_on_a_terminal(bench):
    bench.scenario('turns = "Go"\nexpect.reply_contains = "absent"')
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        subprocess.run(
            bench.words("echo done", "--runs=2"),
            cwd=bench.machine.checkout,
            env=bench.machine.env,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            timeout=120,
        )
        lines = shown.read(4096).decode().splitlines()

    assert lines == [
        "trace-bench: task: run 1 of 2",
        "trace-bench: task: fail: reply_contains: the reply lacks 'absent': done",
        "trace-bench: task: run 2 of 2",
    ]


@pytest.mark.parametrize(
    ("program", "verdict", "said"),
    [
        ("""echo '{"thread_id": "t"}'""", "pass", "no log of the session's work was found"),
        ("echo Please log in", "invalid", "codex started no session: exit 0: Please log in"),
        ("sleep 600", "invalid", "the model never answered: timed out"),
    ],
)
def test_a_harness_that_shows_no_work_is_not_taken_at_its_word(bench, program, verdict, said):
    (bench.outside / "codex").write_text(f"#!/bin/sh\n{program}\n")
    (bench.outside / "codex").chmod(0o755)
    bench.scenario(f'turns = "Go"\ntimeout = {0.5 if "sleep" in program else 60}')

    result = bench.machine.run(
        "trace-bench", "run", "pack", "--runtime=codex", "--command", bench.outside / "codex"
    )

    assert result.table[0]["verdict"] == verdict
    assert said in result.err
