"""The list prices of models. The rates are cached, so that most runs need not load the tables."""

from __future__ import annotations

import os
import sys
import time
from bisect import bisect_right
from importlib import reload
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from wakeline.history import cache, disk
from wakeline.history.memo import Memo
from wakeline.reports.rates import Schedule, Tariff
from wakeline.session.charges import QUARTER_S

_PACKAGE = "genai_prices"
_OWN_FOLDER = os.path.dirname(__file__)
_QUARTERS_IN_A_DAY = 96


def find_tables() -> str | None:
    """The folder of the genai-prices package, if it is installed."""
    spec = find_spec(_PACKAGE)
    return os.path.dirname(spec.origin) if spec and spec.origin else None


class Prices:
    def __init__(self, tables: str, folder: cache.Folder | None) -> None:
        self.version = repr([_state_of_sources(each) for each in (tables, _OWN_FOLDER)])
        """Changes whenever a price may have."""
        self._schedules = Memo(_read_schedule, folder, "prices", self.version)
        self._now = int(time.time()) // QUARTER_S

    @classmethod
    def load(cls, folder: cache.Folder | None) -> Prices | None:
        """None if the extra [cost] is not installed."""
        tables = find_tables()
        return cls(tables, folder) if tables else None

    def prepare(self) -> None:
        """Load the tables now, if no rate is cached."""
        if self._schedules.is_empty:
            _import_tables().load()

    def schedule(self, model: str, tier: str | None) -> Schedule | None:
        """None for a model that the tables do not have."""
        schedule: Schedule | None = self._schedules(model, tier)
        return schedule

    def tariff(self, schedule: Schedule, quarter: int | None) -> Tariff | None:
        """None if the tier had no price then. A request without a time has today's prices."""
        dates, hours, tariffs = schedule
        if quarter is None:
            quarter = self._now
            disk.forbid_caching()
        of_the_day = tariffs[bisect_right(dates, quarter, 1) - 1]
        return of_the_day[bisect_right(hours, quarter % _QUARTERS_IN_A_DAY) - 1]


def _state_of_sources(folder: str) -> list[tuple[str, int, int]]:
    """Changes with any upgrade or edit, and is quicker to get than a package's version."""
    with os.scandir(folder) as entries:
        sources = [(each.path, each.stat()) for each in entries if each.name.endswith(".py")]
    return sorted((path, status.st_size, status.st_ctime_ns) for path, status in sources)


def _read_schedule(model: str, tier: str | None) -> Schedule | None:
    schedule: Schedule | None = _import_tables().schedule_of(model, tier)
    return schedule


def _import_tables() -> ModuleType:
    if _PACKAGE not in sys.modules and (spec := find_spec(_PACKAGE)):
        _postpone_init(spec)
    from wakeline.reports import price_tables

    return price_tables


def _postpone_init(spec: ModuleSpec) -> None:
    """Run the package's `__init__` only when one of its names is asked for.

    It imports an online updater with an HTTP client, which Wakeline never uses, and which takes two
    fifths of the package's time to load.
    """
    package = sys.modules[spec.name] = module_from_spec(spec)

    def run_init(name: str) -> object:
        if find_spec(f"{spec.name}.{name}"):
            raise AttributeError(name)  # The import system then loads that submodule.
        del vars(package)["__getattr__"]
        return getattr(reload(package), name)

    vars(package)["__getattr__"] = run_init
