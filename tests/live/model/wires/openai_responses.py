"""OpenAI's Responses format."""

import json
from collections.abc import Iterator

from tests.live.model.script import Call
from tests.live.model.wires import (
    Json,
    Message,
    Request,
    Response,
    named_event,
    openai_chat,
    text_of,
)

HAS_CACHE_WRITES = True

error = openai_chat.error


def serves(path: str) -> bool:
    return path == "/v1/responses"


def parse(path: str, body: Json) -> Request:
    return Request(
        model=body["model"],
        system=body.get("instructions") or "",
        messages=[message for item in body["input"] if (message := _message(item))],
        tools=list(_tool_names(body.get("tools") or [])),
        streams=bool(body.get("stream")),
        wants_json=(body.get("text") or {}).get("format", {}).get("type", "text") != "text",
    )


def _message(item: Json) -> Message | None:
    kind = item.get("type", "message")
    if kind.endswith("_call"):
        return Message("assistant", "")
    if kind.endswith("_output"):
        return Message("tool", text_of(item.get("output")))
    if kind == "message" and item["role"] in ("user", "assistant"):
        return Message(item["role"], text_of(item["content"]))
    return None


def _tool_names(tools: list[Json]) -> Iterator[str]:
    for tool in tools:
        if tool["type"] == "namespace":
            yield from _tool_names(tool["tools"])
        else:
            yield tool.get("name") or tool["type"]


def whole(request: Request, response: Response) -> Json:
    items = [_call_item(call_id, call) for call_id, call in response.calls.items()]
    if response.text:
        content = [{"type": "output_text", "text": response.text}]
        message = {"type": "message", "role": "assistant", "content": content}
        items.insert(0, {"id": f"msg_{response.id}", **message})
    tokens = response.tokens
    return {
        "id": f"resp_{response.id}",
        "object": "response",
        "status": "completed",
        "model": request.model,
        "output": items,
        "usage": {
            "input_tokens": tokens.context,
            "input_tokens_details": {
                "cached_tokens": tokens.cache_read,
                "cache_write_tokens": tokens.cache_write,
            },
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
            "total_tokens": tokens.context + tokens.output,
        },
    }


def _call_item(call_id: str, call: Call) -> Json:
    named = {"call_id": call_id, "name": call.name}
    if isinstance(call.arguments, str):
        return {"type": "custom_tool_call", **named, "input": call.arguments}
    return {"type": "function_call", **named, "arguments": json.dumps(call.arguments)}


def stream(request: Request, response: Response) -> Iterator[str]:
    final = whole(request, response)
    yield named_event("response.created", response={"id": final["id"]})
    for index, item in enumerate(final["output"]):
        yield named_event("response.output_item.done", output_index=index, item=item)
    yield named_event("response.completed", response=final)
