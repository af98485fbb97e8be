"""Read a model's rates from the tables of the `genai-prices` package, which is slow to import."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import (
    ConditionalPrice,
    ModelInfo,
    ModelPrice,
    PriceCalculation,
    PriceVariant,
    StartDateConstraint,
    TieredPrices,
    Usage,
)

from wakeline.harnesses.vendors import FAST_SUFFIX, MODEL_ALIASES
from wakeline.reports.rates import UNITS_IN_A_DOLLAR, Rates, Schedule, Tariff
from wakeline.session.charges import QUARTER_S

# Bedrock names a model region.maker.model, and has its own prices.
_ON_BEDROCK = re.compile(r"[a-z-]+\.[a-z]")
_DAY_S = 24 * 3600


def load() -> None:
    """The package would otherwise load its tables for the first price."""
    get_snapshot()


def schedule_of(model: str, tier: str | None) -> Schedule | None:
    """None for a model that the tables do not have."""
    # Gateways put a provider in front of the model's name.
    name = model.rpartition("/")[2]
    name = MODEL_ALIASES.get(name, name)
    provider = "aws" if _ON_BEDROCK.match(name) else None

    def price_at(quarter: int, context: dict[str, str] | None) -> ModelPrice:
        moment = datetime.fromtimestamp(quarter * QUARTER_S, UTC)
        return _look_up(name, provider, moment, context).model_price

    def tariff_at(quarter: int) -> Tariff | None:
        standard = price_at(quarter, None)
        if tier is None:
            return _tariff(standard)
        # Providers name the tier under different keys. The package answers with the standard
        # price for a tier that it lacks.
        price = price_at(quarter, dict.fromkeys(("speed", "service_tier", "processing"), tier))
        return None if price == standard else _tariff(price)

    try:
        info = _look_up(name, provider, None, None).model
        if name.endswith(FAST_SUFFIX) and "fast" not in info.id:
            tier = tier or "fast"
        dates, hours = _changes(info)
        return dates, hours, [[tariff_at(day + hour) for hour in hours] for day in dates]
    except (LookupError, ValueError):
        return None


def _look_up(
    model: str, provider: str | None, moment: datetime | None, context: dict[str, str] | None
) -> PriceCalculation:
    return get_snapshot().calc(
        Usage(),
        model,
        provider_id=provider,
        provider_api_url=None,
        genai_request_timestamp=moment,
        price_context=context,
    )


def _changes(model: ModelInfo) -> tuple[list[int], list[int]]:
    """The quarters at which a price begins: since 1970, and within every day."""
    prices: list[ConditionalPrice | PriceVariant] = [*(model.price_variants or ())]
    if isinstance(model.prices, list):
        prices += model.prices
    dates, hours = {0}, {0}
    for constraint in filter(None, (each.constraint for each in prices)):
        if isinstance(constraint, StartDateConstraint):
            dates.add(_seconds(constraint.start_date, time()) // QUARTER_S)
        else:
            for bound in constraint.start_time, constraint.end_time:
                hours.add(_seconds(date(1970, 1, 2), bound) % _DAY_S // QUARTER_S)
    return sorted(dates), sorted(hours)


def _seconds(day: date, clock: time) -> int:
    return int(datetime.combine(day, clock, clock.tzinfo or UTC).timestamp())


def _tariff(price: ModelPrice) -> Tariff:
    tiered = [each for each in vars(price).values() if isinstance(each, TieredPrices)]
    limits = sorted({tier.start for each in tiered for tier in each.tiers})
    return limits, [_rates(price, limit + 1) for limit in (0, *limits)]


def _rates(price: ModelPrice, context: int) -> Rates:
    """Price sample requests, so that the package decides which rate each kind of token has."""

    def cost(**tokens: Any) -> Decimal:
        return price.calc_price(Usage(**tokens))["total_price"] * UNITS_IN_A_DOLLAR

    def input_rate(*kinds: str) -> int:
        return round((cost(input_tokens=context, **dict.fromkeys(kinds, context)) - fee) / context)

    fee = cost(input_tokens=0)
    return (
        round(fee),
        input_rate(),
        0,  # Cache writes are priced by their lifetime.
        input_rate("cache_read_tokens"),
        round(cost(input_tokens=context, output_tokens=1) - cost(input_tokens=context)),
        input_rate("cache_write_tokens"),
        input_rate("cache_write_tokens", "cache_write_1h_tokens"),
        0,  # A rebuild is a part of the cache writes.
    )
