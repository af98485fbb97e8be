"""Anthropic's Messages format."""

import json
from collections.abc import Iterator

from tests.live.model.wires import Json, Message, Request, Response, named_event, text_of

HAS_CACHE_WRITES = True

_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


def serves(path: str) -> bool:
    return path == "/v1/messages"


def parse(path: str, body: Json) -> Request:
    return Request(
        model=body["model"],
        system=text_of(body.get("system")),
        messages=[message for entry in body["messages"] for message in _messages(entry)],
        tools=[tool["name"] for tool in body.get("tools", ())],
        streams=bool(body.get("stream")),
        wants_json="format" in body.get("output_config", {}),
    )


def _messages(entry: Json) -> Iterator[Message]:
    content = entry["content"]
    if entry["role"] == "assistant":
        yield Message("assistant", text_of(content))
        return
    for block in () if isinstance(content, str) else content:
        if block["type"] == "tool_result":
            yield Message("tool", text_of(block.get("content")))
    if entry["role"] == "user" and text_of(content):
        yield Message("user", text_of(content))


def whole(request: Request, response: Response) -> Json:
    blocks: list[Json] = [{"type": "text", "text": response.text}] if response.text else []
    for call_id, call in response.calls.items():
        blocks.append(
            {"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments}
        )
    return {
        "id": f"msg_{response.id}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": blocks,
        "stop_reason": "tool_use" if response.calls else "end_turn",
        "usage": {
            "input_tokens": response.tokens.input,
            "cache_creation_input_tokens": response.tokens.cache_write,
            "cache_read_input_tokens": response.tokens.cache_read,
            "output_tokens": response.tokens.output,
        },
    }


def stream(request: Request, response: Response) -> Iterator[str]:
    final = whole(request, response)
    # As in the real service, only the closing event has the true output count.
    opening = {"content": [], "stop_reason": None, "usage": final["usage"] | {"output_tokens": 1}}
    yield named_event("message_start", message=final | opening)
    for index, block in enumerate(final["content"]):
        if block["type"] == "text":
            empty = block | {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield named_event("content_block_start", index=index, content_block=empty)
        yield named_event("content_block_delta", index=index, delta=delta)
        yield named_event("content_block_stop", index=index)
    ending = {"stop_reason": final["stop_reason"]}
    yield named_event("message_delta", delta=ending, usage=final["usage"])
    yield named_event("message_stop")


def error(status: int, message: str) -> Json:
    kind = _ERROR_TYPES.get(status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": message}}
