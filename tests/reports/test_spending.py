import json
import sys
import time

import pytest

from tests import captures
from tests.builders import Transcript, at, event, usage
from tests.support import write_lines

# Its list prices for a million tokens: 5 fresh, 6.25 written, 10 for an hour, 0.5 read, 25 output.
MODEL = "claude-opus-4-5"
MILLION = 1_000_000


def sums(machine, by, *options):
    return {row[by]: row["out"] for row in machine.rows("traces", "--by", by, *options)}


@pytest.fixture
def spread(machine):
    log = Transcript()
    log.reply(tokens=usage(output=1), timestamp="2025-01-25T04:08:00Z", model="a")
    log.reply(
        tokens=usage(output=10), timestamp="2025-01-25T18:31:00Z", model="b", isSidechain=True
    )
    log.reply(tokens=usage(output=100), timestamp="2025-02-01T07:00:00Z", model="a")
    log.save(machine)
    return machine


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["day"], {"2025-01-24": 1, "2025-01-25": 10, "2025-01-31": 100}),
        (["day", "--tz", "UTC"], {"2025-01-25": 11, "2025-02-01": 100}),
        (["day", "--tz", "Asia/Kolkata"], {"2025-01-25": 1, "2025-01-26": 10, "2025-02-01": 100}),
        (["week"], {"2025-W04": 11, "2025-W05": 100}),
        (["month"], {"2025-01": 111}),
        (["month", "--tz", "UTC"], {"2025-01": 11, "2025-02": 100}),
        (["model"], {"a": 101, "b": 10}),
        (["harness"], {"claude-code": 111}),
        (["model", "--since", "2025-01-26"], {"a": 100}),
    ],
)
def test_each_request_counts_at_its_own_time(spread, options, expected):
    assert sums(spread, *options) == expected


def test_the_zone_is_stated(spread):
    assert spread.rows("traces", "--by", "day")[0]["tz"] == "America/Los_Angeles"
    assert spread.rows("traces", "--by", "day", "--tz", "UTC")[0]["tz"] == "UTC"


@pytest.mark.parametrize(
    "options", [["--by", "year"], ["--by", "day", "--tz", "Mars"], ["--tz", "UTC"]]
)
def test_wrong_keys_and_zones(spread, options):
    result = spread.run("traces", *options)
    assert result.status == 2
    assert options[-2] in result.err


def test_a_total_adds_only_what_its_requests_left_out(machine):
    records = [
        event("model.request", 0, model=MODEL, output=MILLION),
        event("usage.total", 9, model=MODEL, input=MILLION, output=MILLION),
    ]
    write_lines(machine.checkout / "reports/telemetry/task/trace.jsonl", records)
    [row] = machine.rows("traces", "--by", "model", "--cost")
    assert (row["reqs"], row["in"], row["out"], row["cache_read"]) == (1, MILLION, MILLION, None)
    assert row["cost"] == 30


@pytest.mark.parametrize("total_model", [{}, {"model": "b"}])
def test_a_total_covers_the_requests_to_other_models(machine, total_model):
    records = [
        event("model.request", 0, model="a", output=30),
        event("usage.total", 9, output=70, **total_model),
    ]
    write_lines(machine.checkout / "reports/telemetry/task/trace.jsonl", records)
    assert sums(machine, "model") == {"a": 30, total_model.get("model"): 40}


@pytest.mark.parametrize(
    ("tokens", "dollars"),
    [
        (usage(MILLION, 0, MILLION, MILLION), 30.5),
        (usage(0, MILLION, 0, 0), 6.25),
        (usage(0, MILLION, 0, 0, cache_creation={"ephemeral_1h_input_tokens": MILLION}), 10),
    ],
)
def test_each_kind_of_token_has_its_rate(machine, tokens, dollars):
    log = Transcript()
    log.reply(tokens=tokens, model=MODEL)
    log.save(machine)
    assert machine.rows("traces", "--cost")[0]["cost"] == dollars


def test_an_unknown_model_is_named_and_never_free(machine):
    log = Transcript()
    log.reply(tokens=usage(MILLION, output=0), model=MODEL)
    log.reply(model="home-made")
    log.save(machine)
    by_session = machine.run("traces", "--cost")
    assert by_session.table[0]["cost"] == "-"
    assert "home-made: no price known" in by_session.err
    by_model = machine.run("traces", "--cost", "--by", "model").table
    assert [row["cost"] for row in by_model] == ["5", "-"]


@pytest.mark.parametrize(("stated", "lacking"), [("input", "output"), ("output", "input")])
@pytest.mark.parametrize("has_total", [False, True])
def test_a_count_that_is_not_logged_is_not_free(machine, stated, lacking, has_total):
    names = ["model.request", "usage.total"] if has_total else ["model.request"]
    records = [event(name, 0, model=MODEL, **{stated: MILLION}) for name in names]
    write_lines(machine.checkout / "reports/telemetry/task/trace.jsonl", records)
    result = machine.run("traces", "--by", "model", "--cost")
    assert result.table[0]["cost"] == "-"
    assert f"{lacking} not logged" in result.err


def test_a_model_on_bedrock_has_a_price(machine):
    log = Transcript()
    tokens = usage(MILLION // 10, 0, 0, 0)
    log.reply(tokens=tokens, model="global.anthropic.claude-sonnet-4-5-20250929-v1:0")
    log.save(machine)
    assert machine.rows("traces", "--cost")[0]["cost"] == 0.3


def test_without_the_extra_its_name_is_given(machine):
    program = """if True:
        import sys
        sys.modules["genai_prices"] = None
        from wakeline.commands.traces import main
        sys.exit(main())"""
    result = machine.run(sys.executable, "-c", program, "--cost")
    assert result.status == 1
    assert "[cost]" in result.err


@pytest.mark.parametrize("harness", ["codex", "copilot-cli", "gemini-cli", "mistral-vibe"])
def test_the_sums_are_those_of_the_sessions(machine, harness):
    roots = ["-A", *(word for home in captures.homes(harness) for word in ("--root", home))]
    [summed] = machine.rows("traces", *roots, "--by", "harness")
    sessions = machine.rows("traces", *roots)

    def total(rows, *columns):
        return sum(row[column] or 0 for row in rows for column in columns)

    assert summed["out"] == total(sessions, "out", "sub_out", "aux_out") > 0
    context = ("in", "cache_write", "cache_read")
    assert total([summed], *context) == total(sessions, *context, "sub_in", "aux_in")


def test_dates_are_in_the_zone_of_the_rows(machine):
    log = Transcript()
    for output, ts in (1, "02T04"), (20, "02T17"), (300, "03T04"):
        log.reply(tokens=usage(output=output), timestamp=f"2026-03-{ts}:00:00Z")
    log.save(machine)
    day = "--since", "2026-03-02", "--until", "2026-03-02"
    assert sums(machine, "day", *day) == {"2026-03-02": 320}
    machine.env["TZ"] = "Asia/Tokyo"
    assert sums(machine, "day", "--tz", "America/Los_Angeles", *day) == {"2026-03-02": 320}
    assert sums(machine, "harness", *day) == {"claude-code": 1}
    assert len(machine.rows("traces", "--tz", "UTC", "--until", "2026-03-02")) == 1
    assert machine.run("traces", "--tz", "Etc/GMT-14", "--since", "2026-03-04").table == []


@pytest.mark.parametrize("keys", [["branch,day"], ["branch", "--by", "day"], ["branch, day,day"]])
def test_several_keys_and_the_branch_of_each_request(machine, keys):
    records = [
        event("session.info", 0, branch="main"),
        event("model.request", 1, output=1),
        event("session.info", 2, branch="fix", pull_request="https://example.com/pull/7"),
        event("model.request", 3, output=20),
        event("model.request", 24 * 3600, output=300),
    ]
    path = write_lines(machine.checkout / "reports/telemetry/task/trace.jsonl", records)
    rows = machine.run("traces", "--by", *keys).table
    assert list(rows[0])[:3] == ["branch", "day", "reqs"]
    assert [(row["branch"], row["day"], row["out"]) for row in rows] == [
        ("fix", "2026-03-01", "20"),
        ("fix", "2026-03-02", "300"),
        ("main", "2026-03-01", "1"),
    ]
    for command in "traces", "sessions":
        [row] = machine.run(command, "--wide").table
        assert list(row.values())[-3:] == ["fix", "https://example.com/pull/7", str(path)]


def test_a_project_is_the_checkout_of_the_directory(machine):
    (machine.checkout / "docs").mkdir()
    places = machine.checkout, machine.checkout / "docs", "/gone", "/gone/.claude/worktrees/a"
    for number, cwd in enumerate(places):
        log = Transcript(f"s{number}", cwd=cwd)
        log.reply(tokens=usage(output=10**number))
        log.save(machine)
    assert sums(machine, "project", "-A") == {str(machine.checkout): 11, "/gone": 1100}
    assert sums(machine, "session") == {"s0": 1, "s1": 10}


def test_a_secret_in_a_branch_is_masked(machine):
    token = "ghp_" + "a1B2" * 9
    records = [event("session.info", 0, branch=f"try-{token}"), event("model.request", 1, output=1)]
    write_lines(machine.checkout / "reports/telemetry/task/trace.jsonl", records)
    for command in ["traces"], ["traces", "--by", "branch"], ["sessions"]:
        assert machine.rows(*command)[0]["branch"] == "try-[masked]"


@pytest.mark.parametrize("options", [[], ["--by", "month"]])
def test_the_known_part_of_a_cost(machine, options):
    log = Transcript()
    log.reply(tokens=usage(0, output=496_000), model=MODEL)
    log.reply(model="home-made")
    log.reply(model="home-made")
    log.save(machine)
    [row] = machine.run("traces", "--cost", "--json", *options).objects
    assert (row["cost"], row["known_cost"], row["unpriced"]) == (None, 12.4, 2)


def test_a_window_is_answered_from_the_cache_without_the_price_tables(machine):
    log = Transcript()
    for minute in 1, 2, 3:
        log.reply(tokens=usage(0, output=minute * MILLION), model=MODEL, timestamp=at(60 * minute))
    log.save(machine)
    time.sleep(0.05)  # A log that has only just changed is not cached.
    assert machine.rows("traces", "--by", "day", "--cost")[0]["cost"] == 150
    program = """if True:
        import sys
        from wakeline.commands.traces import main
        from wakeline.session import charges
        charges.Meter.see = sys.modules["genai_prices.types"] = None
        sys.exit(main())"""
    window = "--since", at(61), "--until", at(179)
    [row] = machine.rows(sys.executable, "-c", program, "--by", "day", "--cost", *window)
    assert (row["reqs"], row["cost"]) == (1, 50)


@pytest.mark.parametrize("command", ["traces --cost", "wakeline"])
@pytest.mark.parametrize("are_tables_new", [False, True])
def test_a_cached_cost_follows_the_price_tables(machine, command, are_tables_new):
    log = Transcript()
    log.reply(tokens=usage(0, output=MILLION), model=MODEL)
    log.save(machine)
    time.sleep(0.05)
    name, *options = command.split()
    assert machine.rows(name, *options)[0]["cost"] == 25
    program = f"""if True:
        import sys
        from wakeline.commands.{name} import main
        from wakeline.reports import prices
        prices._read_schedule = lambda model, tier: None
        if {are_tables_new}:
            prices._state_of_sources = lambda folder: "upgraded"
        sys.exit(main())"""
    row = json.loads(machine.run(sys.executable, "-c", program, *options, "--json").out)
    assert row["cost"] == (None if are_tables_new else 25)
