"""Take values from a trajectory, in which any field may hold anything."""

from __future__ import annotations

from typing import Any, NamedTuple

from wakeline import times
from wakeline.harnesses.atif import OWN_KEY

Object = dict[str, Any]


class Draft(NamedTuple):
    """An event whose attributes are not checked yet."""

    ts: str | None
    name: str
    attrs: Object


def part(holder: object, *keys: str) -> Object:
    """The object that these keys lead to; an empty one if they lead to none."""
    for key in keys:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if isinstance(holder, dict) else {}


def objects(listed: object) -> list[Object]:
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def identifier(holder: Object, key: str) -> str | None:
    value = holder.get(key)
    return str(value) if type(value) in (str, int) and value != "" else None


def texts(content: object) -> list[str]:
    """The texts of a message or a result, which is one string or a list of parts."""
    if isinstance(content, str):
        return [content]
    return [each["text"] for each in objects(content) if isinstance(each.get("text"), str)]


def own_events(holder: Object) -> list[Draft]:
    return [
        Draft(times.normalise(each.get("ts")), each["event"], dict(part(each, "attrs")))
        for each in objects(part(holder, "extra").get(OWN_KEY))
        if isinstance(each.get("event"), str)
    ]
