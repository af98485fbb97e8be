"""The cache never changes an answer."""

import json
import os
import stat
import subprocess
import sys
import time

import pytest

from tests.builders import Transcript, project_folder, usage
from wakeline.history import cache
from wakeline.history.scan import Scan


def session(name="one", output=100, prompt="Fix it"):
    log = Transcript(name)
    log.prompt(prompt)
    log.reply(tokens=usage(output=output))
    return log


def cache_files(machine):
    return list((machine.home / ".cache" / "wakeline").glob("*"))


def outputs(machine, *options):
    return {row["id"]: row["out"] for row in machine.rows("traces", *options)}


@pytest.fixture
def log(machine):
    path = session().save(machine)
    time.sleep(0.05)
    assert outputs(machine) == {"one": 100}
    assert len(cache_files(machine)) == 1
    return path


def test_an_unchanged_history_is_answered_from_it(machine, log):
    [stored] = cache_files(machine)
    written = stored.stat().st_ino
    assert outputs(machine) == {"one": 100}
    assert stored.stat().st_ino == written


def test_a_half_written_line_counts_once_it_is_whole(machine, log):
    line = session(output=7).write(machine.home / "more").read_text().splitlines()[1] + "\n"
    with log.open("a", buffering=1) as file:
        file.write(line[:40])
        file.flush()
        for _ in range(2):
            result = machine.run("traces")
            assert result.table[0]["out"] == "100"
            assert "skipped 1 damaged line" in result.err
        file.write(line[40:])
    assert outputs(machine) == {"one": 107}


def test_a_rewrite_at_the_same_size_and_time(machine, log):
    before = log.stat()
    log.write_text(log.read_text().replace('"output_tokens":100', '"output_tokens":200'))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert outputs(machine) == {"one": 200}


def test_a_fork_changes_when_its_origin_is_deleted(machine):
    origin = session("origin", 10)
    fork = Transcript("fork", start=50).copy_from(origin)
    fork.reply(tokens=usage(output=5))
    path, _ = origin.save(machine), fork.save(machine)
    assert outputs(machine) == outputs(machine) == {"origin": 10, "fork": 5}
    path.unlink()
    assert outputs(machine) == outputs(machine, "--no-cache") == {"fork": 15}


@pytest.mark.parametrize("growing", ["origin", "fork"])
def test_either_of_two_joined_logs_grows(machine, growing):
    logs = {"origin": session("origin", 10)}
    logs["fork"] = Transcript("fork", start=50).copy_from(logs["origin"])
    logs["fork"].reply(tokens=usage(output=10))
    for each in logs.values():
        each.save(machine)
    time.sleep(0.05)
    assert outputs(machine) == {"origin": 10, "fork": 10}
    logs[growing].reply(tokens=usage(output=7))
    logs[growing].save(machine)
    time.sleep(0.05)
    assert outputs(machine) == {"origin": 10, "fork": 10} | {growing: 17}


def test_an_edit_through_a_link_that_is_pointed_elsewhere(machine):
    link, log = machine.home / "link", session()
    link.symlink_to(machine.checkout)
    log.call("Agent", subagent_type="reviewer")
    log.call("Edit", file_path=str(link / "a.py"))
    log.save(machine)
    time.sleep(0.05)
    assert machine.rows("traces")[0]["edits"] == 1
    link.unlink()
    link.symlink_to(machine.home)
    assert machine.rows("traces")[0]["edits"] == 0


def test_edits_are_cached_for_the_checkout_that_counted_them(machine):
    log = session()
    log.call("Agent", subagent_type="reviewer")
    log.call("Edit", file_path="/elsewhere/a.py")
    log.save(machine)
    time.sleep(0.05)
    assert machine.rows("traces", "-A", cwd="/")[0]["edits"] == 1
    assert cache_files(machine)
    assert machine.rows("traces", "-A")[0]["edits"] == 0


def test_a_session_that_only_its_folder_names(machine):
    log = session()
    for record in log.records:
        del record["sessionId"]
    folder = project_folder(machine) / "before"
    log.write(folder / "subagents" / "agent-a.jsonl")
    time.sleep(0.05)
    assert list(outputs(machine)) == ["before"]
    folder.rename(folder.with_name("after"))
    assert list(outputs(machine)) == ["after"]


def test_a_history_of_many_pages_and_slices(machine):
    expected = {f"s{number}": number for number in range(1100)}
    for name, output in expected.items():
        session(name, output).write(project_folder(machine).with_name(name) / f"{name}.jsonl")
    time.sleep(0.05)
    machine.env["WAKELINE_WORKERS"] = "2"
    assert outputs(machine, "-A") == expected
    [stored] = cache_files(machine)
    written = stored.stat().st_ino
    assert outputs(machine, "-A") == expected
    assert stored.stat().st_ino == written
    stored.write_bytes(stored.read_bytes()[:-1000])
    machine.env["WAKELINE_START"] = "spawn"
    assert outputs(machine, "-A") == expected


def test_new_files_in_a_root_make_no_new_cache(machine):
    session().save(machine)
    for name in "ab":
        session(name).write(machine.home / f"{name}.jsonl")
        time.sleep(0.05)
        assert name in outputs(machine, "-A", "--root", machine.home)
    assert len(cache_files(machine)) == 1


def test_a_moved_log(machine, log):
    log.parent.rename(log.parent.with_name("-elsewhere"))
    assert machine.run("traces").out.startswith("no session")


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"d\0\0\0", b"e\0\0\0")],
)
def test_a_corrupt_cache(machine, log, spoil):
    [stored] = cache_files(machine)
    spoiled = spoil(stored.read_bytes())
    assert spoiled != stored.read_bytes()
    stored.write_bytes(spoiled)
    assert outputs(machine) == {"one": 100}


def test_no_place_for_a_cache(machine):
    session().save(machine)
    (machine.home / ".cache").write_text("a file")
    assert outputs(machine) == {"one": 100}


def test_no_cache_leaves_none(machine):
    session().save(machine)
    assert outputs(machine, "--no-cache") == {"one": 100}
    assert not (machine.home / ".cache").exists()


def test_commands_at_once(machine):
    for number in range(20):
        session(f"s{number}").save(machine)
    how = {"cwd": machine.checkout, "env": machine.env, "stdout": subprocess.PIPE, "text": True}
    running = [subprocess.Popen(["traces"], **how) for _ in range(4)]
    answers = {process.communicate()[0] for process in running}
    assert answers == {machine.run("traces", "--no-cache").out, machine.run("traces").out}
    assert len(answers) == 1


def test_it_is_private_and_holds_no_secret(machine):
    secret = "ghp_" + "a1B2" * 9
    session(prompt=f"Use {secret}").save(machine)
    assert machine.rows("sessions")[0]["title"].startswith("Use ")
    [stored] = cache_files(machine)
    assert b"Use " in stored.read_bytes()
    assert secret[:12].encode() not in stored.read_bytes()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (stored, stored.parent)] == [0o600, 0o700]


def test_a_checkouts_own_secret_is_neither_shown_nor_kept(machine):
    session(prompt="Use ACME-4711 now").save(machine)
    (machine.checkout / ".wakeline-telemetry.json").write_text('{"mask": ["ACME-[0-9]+"]}')
    time.sleep(0.05)
    for command in ("sessions", "trace-events"):
        shown = machine.run(command).out
        assert "Use " in shown
        assert "4711" not in shown
    assert not any(b"4711" in path.read_bytes() for path in cache_files(machine))


@pytest.mark.parametrize("secret", ["ghp_" + "a1B2" * 9, "https://bob:hunter22@gw", "ACME-4711"])
@pytest.mark.parametrize("command", [["traces"], ["traces", "--by=model"], ["sessions"]])
def test_a_secret_in_a_directory_or_a_models_name_is_not_kept(machine, secret, command):
    (machine.checkout / ".wakeline-telemetry.json").write_text('{"mask": ["ACME-4711"]}')
    session("plain").save(machine)
    for name, cwd, model in ("a", f"/src/{secret}/", "m"), ("b", "/src", f"{secret}/m"):
        log = Transcript(name, cwd=cwd)
        log.reply(model=model)
        log.write(project_folder(machine) / f"{name}.jsonl")
    time.sleep(0.05)
    answers = {
        machine.run(*command, "-A", "--wide", *more).out for more in ([], [], ["--no-cache"])
    }
    [stored] = cache_files(machine)
    assert (len(answers), b"plain" in stored.read_bytes()) == (1, True)
    assert secret.encode() not in stored.read_bytes()


@pytest.mark.parametrize("pattern", ["ACME-[0-9]+", r"^ACME-\d+\b", "ACME-[0-9]{80}"])
def test_a_new_pattern_removes_what_was_kept_before_it(machine, pattern):
    session(prompt=f"ACME-{'4711' * 20} is the key").save(machine)
    settings = machine.checkout / ".wakeline-telemetry.json"
    time.sleep(0.05)

    def is_shown_and_kept(**env):
        shown = machine.run("sessions", env=env).out
        return "4711" in shown, any(b"4711" in path.read_bytes() for path in cache_files(machine))

    for _ in range(2):
        assert is_shown_and_kept() == (True, True)
        settings.write_text(json.dumps({"mask": [pattern]}))
        assert is_shown_and_kept() == is_shown_and_kept(WAKELINE_TELEMETRY="?") == (False, False)
        settings.write_text(settings.read_text() + ",")
        assert is_shown_and_kept() == (True, False)
        settings.unlink()


def test_a_pattern_that_fits_ids_and_times_leaves_it_in_use(machine):
    (machine.checkout / ".wakeline-telemetry.json").write_text('{"mask": ["2026-03|^one$"]}')
    session().save(machine)
    time.sleep(0.05)
    machine.run("sessions")
    [stored] = cache_files(machine)
    written = stored.stat().st_mtime_ns
    assert machine.rows("sessions")[0]["session"] == "one"
    assert stored.stat().st_mtime_ns == written


def test_a_folder_that_others_could_write_to_is_closed(machine, log):
    [stored] = cache_files(machine)
    stored.parent.chmod(0o777)
    assert outputs(machine) == {"one": 100}
    assert stat.S_IMODE(stored.parent.stat().st_mode) == 0o700


@pytest.mark.parametrize("pages_written", range(4))
def test_a_kill_during_a_save_changes_no_answer(machine, log, pages_written):
    session("two", 7).save(machine)
    time.sleep(0.05)
    program = f"""if True:
        import os
        from wakeline.commands.traces import main
        from wakeline.history import cache
        encode, written = cache.encode_page, []
        def encode_or_die(page):
            if len(written) == {pages_written}:
                os.kill(os.getpid(), 9)
            written.append(page)
            return encode(page)
        cache.encode_page, cache._ENTRIES_IN_A_PAGE = encode_or_die, 1
        os.replace = lambda *paths: os.kill(os.getpid(), 9)
        main()"""
    assert machine.run(sys.executable, "-c", program).status == -9
    assert len(cache_files(machine)) == 2  # The old file, and the draft.
    assert outputs(machine) == outputs(machine) == {"one": 100, "two": 7}


def test_a_failed_save_leaves_no_draft(machine, log):
    [stored] = cache_files(machine)
    stored.unlink()
    stored.mkdir()
    assert outputs(machine) == {"one": 100}
    assert cache_files(machine) == [stored]


@pytest.mark.parametrize("from_elsewhere", [False, True])
def test_no_prompt_is_cached_where_the_settings_keep_no_text(machine, from_elsewhere):
    def is_cached():
        files = (machine.home / ".cache").rglob("*.findings")
        return any(b"Zebra" in file.read_bytes() for file in files)

    log = Transcript("s", machine.checkout)
    log.prompt("Zebra crossing")
    log.reply()
    log.save(machine)
    time.sleep(0.05)  # A log that has only just changed is never cached.
    if not from_elsewhere:
        machine.rows("sessions")
        assert is_cached()
    (machine.checkout / ".wakeline-telemetry.json").write_text('{"text": false}')

    rows = machine.rows("sessions", "-A", cwd="/") if from_elsewhere else machine.rows("sessions")

    assert (rows[0]["title"], is_cached()) == ("Zebra crossing", False)


def test_another_checkouts_text_is_cached_only_while_its_settings_are_known_to_allow_it(machine):
    def caches_from_elsewhere():
        machine.rows("sessions", "-A", cwd="/")
        return any(b"Zebra" in file.read_bytes() for file in cache_files(machine))

    log = Transcript("s", machine.checkout)
    log.prompt("Zebra crossing")
    log.save(machine)
    settings = machine.checkout / ".wakeline-telemetry.json"
    settings.write_text('{"enabled": true}')
    time.sleep(0.05)

    assert not caches_from_elsewhere()
    machine.run("traces")
    assert caches_from_elsewhere()
    settings.write_text('{"text": false  }')
    assert not caches_from_elsewhere()


def test_old_files_and_abandoned_drafts_are_removed_and_the_rest_is_bounded(tmp_path):
    day = 24 * 3600
    ages = {"a.findings": 1, "b.findings-status": 2, "c.findings": day, "mine.txt": 99 * day}
    ages |= {".draft.findings-1": 5, ".draft.findings-2": 100, "d.findings": 31 * day}
    for name, age in ages.items():
        (tmp_path / name).write_bytes(bytes(5000))
        os.utime(tmp_path / name, (0, time.time() - age))

    cache.trim(str(tmp_path))
    assert ages.keys() - os.listdir(tmp_path) == {".draft.findings-2", "d.findings"}
    cache.trim(str(tmp_path), most_bytes=12_000)
    assert sorted(os.listdir(tmp_path)) == ["a.findings", "b.findings-status", "mine.txt"]


def test_nothing_is_used_after_the_code_changed(tmp_path, monkeypatch):
    def opened():
        return cache.Cache(cache.Folder(str(tmp_path), ()), "subject")

    scan, first = Scan([], b"", False, {}, (), b""), opened()
    first.put(b"key", scan)
    first.save()
    assert opened().get(b"key") == scan
    monkeypatch.setattr(cache, "_code_signature", lambda: 0)
    assert opened().get(b"key") is None
