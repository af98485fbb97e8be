"""The formats that came before the present one, which are named and not read."""

from __future__ import annotations

from typing import Any


def is_early(record: dict[str, Any]) -> bool:
    return (
        record.get("record_type") == "state"
        or (record.keys() >= {"id", "timestamp", "instructions"} and "type" not in record)
        or record.keys() == {"session", "items"}
    )
