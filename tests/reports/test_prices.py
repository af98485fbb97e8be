import random
import sys
from datetime import datetime

import pytest
from genai_prices import Usage, calc_price

from tests.builders import at
from wakeline.history import disk
from wakeline.history.cache import Folder
from wakeline.history.choice import Window
from wakeline.reports import price_tables
from wakeline.reports.prices import Prices
from wakeline.reports.spending import Cost, Tally, cost_of, sum_session
from wakeline.session.builder import Keep, build
from wakeline.session.charges import Terms
from wakeline.trace.events import Event

PRICES = Prices.load(None)
MILLION = 1_000_000


def request(ts, model="claude-opus-4-6", **attrs):
    counts = {"input": 0, "cache_write": 0, "cache_read": 0, "output": 0}
    attrs = {"model": model} | counts | attrs
    return Event(ts=ts, session="s", source="other", via="log", name="model.request", attrs=attrs)


def charges(*events):
    return build("s", events, Keep()).charges


@pytest.mark.parametrize(
    ("day", "model", "attrs", "dollars"),
    [
        ("03-01", "claude-opus-4-6", {"output": 100_000}, 2.5),
        ("03-01", "claude-opus-4-6", {"cache_read": 200_000}, 0.1),
        ("03-01", "claude-opus-4-6", {"cache_read": 301_000}, 0.301),
        ("03-01", "claude-opus-4-6", {"cache_read": 301_000, "peak": 151_000}, 0.1505),
        ("03-13", "claude-opus-4-6", {"cache_read": 301_000}, 0.1505),
        ("11-01", "gpt-5.4", {"output": MILLION}, 15),
        ("11-01", "gpt-5.4", {"output": MILLION, "tier": "priority"}, 30),
        ("11-01", "gpt-5.4", {"output": MILLION, "tier": "fast"}, 30),
        ("11-01", "gpt-5.4", {"output": MILLION, "tier": "flex"}, 7.5),
        ("11-01", "claude-opus-4-6", {"output": MILLION, "tier": "batch"}, 12.5),
        ("11-01", "mistral-vibe-cli-latest", {"output": MILLION}, 7.5),
        ("01-01", "mistral-vibe-cli-latest", {"output": MILLION, "model_alias": "devstral-2"}, 2),
    ],
)
def test_list_prices(day, model, attrs, dollars):
    used = charges(request(f"2026-{day}T00:00:00.000Z", model, **attrs))
    assert cost_of(used, PRICES) == (dollars, 0)


@pytest.mark.parametrize("attrs", [{"tier": "fast"}, {"model": "claude-opus-4-6-fast"}])
def test_a_fast_mode_never_has_the_standard_price(attrs):
    spent = sum_session(charges(request(at(0), output=100_000, **attrs)), PRICES)
    assert spent.cost in (Cost(15, 0), Cost(0, 1))
    assert all("fast" in reason for reason in spent.reasons)


@pytest.mark.parametrize(
    "model", ["claude-opus-4-6", "gpt-5.4", "gemini-2.5-pro", "deepseek-chat", "devstral-small"]
)
def test_sums_equal_the_package_s_price_of_each_request_in_any_window(model):
    rng = random.Random(model)
    # Around a change of Opus's prices, and the start of DeepSeek's day rates.
    moments = sorted(11 * 86400 + 14 * 3600 + rng.randrange(-3600, 3600) for _ in range(60))
    events, costs = [], []
    for seconds in moments:
        context = rng.choice([5000, 199_999, 200_000, 200_001, 272_000, 272_001])
        read, written, hour, output = (rng.randrange(1000) for _ in range(4))
        counts = {"cache_read": read, "cache_write": written + hour, "cache_write_1h": hour}
        fresh = context - read - written - hour
        events.append(request(at(seconds), model, input=fresh, output=output, **counts))
        tokens = {f"{kind}_tokens": count for kind, count in counts.items()}
        usage = Usage(input_tokens=context, output_tokens=output, **tokens)
        price = calc_price(
            usage, model, genai_request_timestamp=datetime.fromisoformat(at(seconds))
        )
        costs.append(price.total_price)
    for first, last in (0, 59), (7, 41), (30, 30):
        tally = Tally(Window(at(moments[first]), at(moments[last])), PRICES)
        for terms, packed in charges(*events):
            tally.add(Terms(*terms), packed, None, lambda _: None)
        [spent] = tally.result().values()
        chosen = [c for s, c in zip(moments, costs) if moments[first] <= s <= moments[last]]  # noqa: B905
        assert spent.figures["requests"] == len(chosen)
        assert spent.cost == (pytest.approx(float(sum(chosen)), abs=1e-6), 0)


def test_a_cost_is_unknown_without_prices_or_requests():
    assert cost_of(charges(request(at(0))), None) is None
    assert cost_of(charges(), PRICES) is None


def test_a_cost_as_text():
    costs = Cost(12.4, 0), Cost(12.4, 3), Cost(0, 3)
    assert list(map(str, costs)) == ["$12.40", "≥ $12.40", "-"]


@pytest.mark.parametrize(("quarter", "may_be_cached"), [(2_000_000, True), (None, False)])
def test_a_cost_at_todays_prices_is_not_cached(quarter, may_be_cached):
    prices = Prices.load(None)
    with disk.recording() as recording:
        assert prices.tariff(prices.schedule("claude-sonnet-4-5", None), quarter)
    assert recording.may_be_cached == may_be_cached


def test_the_package_loads_without_its_updater_and_can_still_be_imported_whole(machine):
    program = """if True:
        import sys
        from wakeline.reports.prices import Prices
        assert Prices.load(None).schedule("claude-sonnet-4-5", None)
        assert "genai_prices.update_prices" not in sys.modules
        from genai_prices import calc_price"""
    assert machine.run(sys.executable, "-c", program).status == 0


def test_cached_rates_last_until_the_tables_change_or_the_file_is_damaged(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(price_tables, "schedule_of", lambda *key: asked.append(key))
    tables = tmp_path / "data.py"

    def lookups():
        Prices(str(tmp_path), Folder(str(tmp_path), ())).schedule("private-model", None)
        return len(asked)

    tables.write_text("old")
    assert (lookups(), lookups()) == (1, 1)
    tables.write_text("newer")
    assert (lookups(), lookups()) == (2, 2)
    [file] = tmp_path.glob("*-prices")
    stored = file.read_bytes()
    assert b"private-model" not in stored
    file.write_bytes(stored[:-1])
    assert lookups() == 3


@pytest.mark.parametrize(
    ("first", "pause", "second", "rebuilt"),
    [
        ({}, 301, {}, 900),
        ({}, 300, {}, 0),
        ({"cache_write_1h": 400}, 3600, {}, 0),
        ({"cache_write_1h": 400}, 3601, {}, 900),
        ({}, 301, {"cache_read": 1000, "cache_write": 50}, 0),
        ({}, 301, {"cache_write": 700}, 700),
        ({}, 301, {"cache_write": 300}, 0),
        ({}, 301, {"model": "other"}, 0),
        ({}, 301, {"agent_id": "helper"}, 0),
    ],
)
def test_the_tokens_that_rebuild_the_cache(first, pause, second, rebuilt):
    used = charges(
        request(at(0), cache_read=600, cache_write=400, **first),
        request(at(pause), **{"cache_read": 100, "cache_write": 950} | second),
    )
    assert sum_session(used, None).figures["cache_rebuild"] == rebuilt
