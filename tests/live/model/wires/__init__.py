"""What the server needs from a wire format. Each module here is one `Wire`."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from tests.live.model.script import Call, Tokens

Json = dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str


@dataclass(frozen=True)
class Request:
    model: str
    system: str
    messages: list[Message]
    tools: list[str]
    streams: bool
    wants_json: bool


@dataclass(frozen=True)
class Response:
    id: str
    text: str
    calls: dict[str, Call]  # by call id
    tokens: Tokens


class Wire(Protocol):
    HAS_CACHE_WRITES: bool

    def serves(self, path: str) -> bool: ...

    def parse(self, path: str, body: Json) -> Request: ...

    def whole(self, request: Request, response: Response) -> Json: ...

    def stream(self, request: Request, response: Response) -> Iterable[str]: ...

    def error(self, status: int, message: str) -> Json: ...


def text_of(content: str | list[Json] | None) -> str:
    """Flatten content that is either a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if "text" in part)


def data_event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"


def named_event(name: str, **fields: object) -> str:
    return f"event: {name}\n" + data_event({"type": name, **fields})
