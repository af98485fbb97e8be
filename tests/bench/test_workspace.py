"""Each run starts afresh, and nothing leads from it back to the user's checkout."""

import pytest


def test_every_run_has_its_own_copy_and_session_after_one_setup(bench):
    fixture = bench.fixture(log="fixture\n")
    bench.scenario("""
        fixture = "fixture"
        turns = "Go"
        runs = 2
        setup = ["echo setup >>log", "echo setup >>$OUTSIDE/notes"]
        preconditions = "grep -q setup log"
        reset = "echo reset >>log"
        teardown = "echo teardown >>$OUTSIDE/notes"
    """)

    bench.run(
        "echo agent >>log; echo $(cat log) >>$OUTSIDE/notes;"
        "echo $PWD $WAKELINE_SESSION_ID >>$OUTSIDE/ids"
    )

    assert bench.notes() == ["setup", *["fixture setup reset agent"] * 2, "teardown"]
    assert len(set(" ".join(bench.notes("ids")).split())) == 4
    assert (fixture / "log").read_text() == "fixture\n"
    assert list(bench.temporary.iterdir()) == []


def test_no_link_in_a_fixture_lets_the_agent_write_to_the_checkout(bench):
    fixture, shared = bench.fixture(own="kept\n"), bench.machine.checkout / "AGENTS.md"
    shared.write_text("kept\n")
    (fixture / "outward").symlink_to("../../AGENTS.md")
    (fixture / "inward").symlink_to(fixture / "own")
    (fixture / "dangling").symlink_to(bench.machine.checkout / "new")
    bench.scenario('fixture = "fixture"\nturns = "Go"')

    bench.run("echo more | tee -a outward inward dangling; cat own outward >$OUTSIDE/notes")

    assert bench.notes() == ["kept", "more"] * 2
    assert shared.read_text() == (fixture / "own").read_text() == "kept\n"
    assert not (bench.machine.checkout / "new").exists()


@pytest.mark.parametrize("way", ["a worktree's pointer", "a git hook's variable", "TMPDIR"])
def test_the_agent_commits_and_records_in_its_workspace_only(bench, way):
    machine, fixture, env = bench.machine, bench.fixture(), {}
    machine.run("git", "init")
    machine.configure("")
    if way == "a worktree's pointer":
        (fixture / ".git").write_text(f"gitdir: {machine.checkout / '.git'}\n")
    elif way == "TMPDIR":
        env["TMPDIR"] = str(bench.pack)
    else:
        env["GIT_DIR"] = str(machine.checkout / ".git")
    bench.scenario('fixture = "fixture"\nturns = "Go"')

    result = bench.run(
        "trace-exec git -c user.name=a -c user.email=a@b.c commit --allow-empty -m Mine", **env
    )

    assert result.status == 0, result.err
    assert "command.run" in [each["event"] for each in bench.runs.trace()]
    assert machine.run("git", "rev-list", "--all").out == ""
    assert machine.run("git", "status", "--short").out == "?? .wakeline.toml\n?? pack/\n"


def test_a_whole_checkout_as_the_fixture_comes_without_its_runs_and_traces(bench):
    bench.machine.run("trace-exec", "true", env={"WAKELINE_TELEMETRY": "1"})
    bench.scenario('fixture = ".."\nturns = "Go"')

    bench.run("find pack reports -type f >$OUTSIDE/notes")

    assert bench.notes() == ["pack/task.toml"]


@pytest.mark.parametrize("isolated", [False, True])
def test_the_home_is_the_users_unless_it_is_isolated(bench, isolated):
    (bench.machine.home / "login").write_text("token\n")
    options = ["--isolate-home"] * isolated
    agent = "echo $(cat ~/login) $CODEX_HOME $CLAUDE_PROJECT_DIR >$OUTSIDE/notes"

    bench.run(agent, *options, CODEX_HOME="elsewhere", CLAUDE_PROJECT_DIR="an outer session's")

    assert bench.notes() == ["" if isolated else "token elsewhere"]


def test_the_fixtures_settings_apply_as_they_were_before_the_agent_ran(bench):
    settings = "check = [{ name = 'kept', run = 'false' }, { name = 'replaced', run = 'false' }]"
    bench.fixture(**{".wakeline.toml": settings})
    bench.scenario("""
        fixture = "fixture"
        turns = "Go"
        check = [{ name = "replaced", run = "test $WAKELINE_SCENARIO = task" }]
    """)

    bench.run(": >.wakeline.toml")

    verdicts = bench.runs.verdicts()
    assert (verdicts["kept"], verdicts["replaced"]) == ("fail", "pass")


def test_a_folder_with_the_users_own_files_is_not_hidden_from_git(bench):
    bench.run("true", "--out", "pack")

    assert len(list(bench.pack.glob("*.score.json"))) == 1
    assert not (bench.pack / ".gitignore").exists()


def test_what_setup_and_reset_record_is_not_the_agents(bench):
    bench.scenario('turns = "Go"\nsetup = "trace-exec echo setup"\nreset = "trace-exec echo reset"')

    bench.run("trace-exec echo agent")

    calls = [each["attrs"] for each in bench.runs.trace() if each["event"] == "command.run"]
    assert [call["command"] for call in calls] == ["echo agent"]


def test_a_store_that_setup_links_to_is_not_emptied(bench):
    (bench.outside / "telemetry" / "mine").mkdir(parents=True)
    bench.scenario('turns = "Go"\nsetup = "ln -s $OUTSIDE reports"')

    assert bench.run().status == 0
    assert (bench.outside / "telemetry" / "mine").is_dir()


def test_the_users_own_ignore_rules_for_the_runs_stay(bench):
    bench.runs.folder.mkdir(parents=True)
    (bench.runs.folder / ".gitignore").write_text("*.jsonl\n")

    assert bench.run().status == 0
    assert (bench.runs.folder / ".gitignore").read_text() == "*.jsonl\n"


def test_the_report_does_not_replace_a_scenario(bench):
    bench.scenario('turns = "Go"')

    result = bench.run("true", "--junit", "pack/task.toml")

    assert (result.status, (bench.pack / "task.toml").read_text()) == (1, 'turns = "Go"')
    assert "the name of a scenario" in result.err


def test_a_check_sees_the_session_and_the_home_that_the_agent_saw(bench):
    bench.scenario("""
        turns = "Go"
        [[check]]
        name = "same"
        run = 'grep -x "$WAKELINE_SESSION_ID" ~/session && touch ~/cache/mark'
        write = "~/cache"
    """)

    bench.run("echo $WAKELINE_SESSION_ID >~/session", "--isolate-home")

    assert bench.runs.verdicts()["same"] == "pass"
    assert not (bench.machine.home / "cache").exists()
