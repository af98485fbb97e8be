"""OpenAI's Chat Completions format."""

import json
from collections.abc import Iterator

from tests.live.model.script import Call
from tests.live.model.wires import Json, Message, Request, Response, data_event, text_of

HAS_CACHE_WRITES = False

_SYSTEM_ROLES = ("system", "developer")


def serves(path: str) -> bool:
    return path == "/v1/chat/completions"


def parse(path: str, body: Json) -> Request:
    entries = [(entry["role"], text_of(entry.get("content"))) for entry in body["messages"]]
    return Request(
        model=body["model"],
        system="\n".join(text for role, text in entries if role in _SYSTEM_ROLES),
        messages=[Message(role, text) for role, text in entries if role not in _SYSTEM_ROLES],
        tools=[tool[tool["type"]]["name"] for tool in body.get("tools") or ()],
        streams=bool(body.get("stream")),
        wants_json=(body.get("response_format") or {}).get("type", "text") != "text",
    )


def whole(request: Request, response: Response) -> Json:
    message: Json = {"role": "assistant", "content": response.text or None}
    if response.calls:
        message["tool_calls"] = [
            {"index": index, "id": call_id, **_call(call)}
            for index, (call_id, call) in enumerate(response.calls.items())
        ]
    reason = "tool_calls" if response.calls else "stop"
    tokens = response.tokens
    return {
        "id": f"chatcmpl-{response.id}",
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": tokens.context,
            "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
            "completion_tokens": tokens.output,
            "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
            "total_tokens": tokens.context + tokens.output,
        },
    }


def _call(call: Call) -> Json:
    if isinstance(call.arguments, str):
        return {"type": "custom", "custom": {"name": call.name, "input": call.arguments}}
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    return {"type": "function", "function": function}


def stream(request: Request, response: Response) -> Iterator[str]:
    chunk: Json = whole(request, response) | {"object": "chat.completion.chunk"}
    (choice,) = chunk.pop("choices")
    usage = chunk.pop("usage")
    for delta, reason in (choice["message"], None), ({}, choice["finish_reason"]):
        piece: Json = {"index": 0, "delta": delta, "finish_reason": reason}
        yield data_event(chunk | {"choices": [piece]})
    yield data_event(chunk | {"choices": [], "usage": usage})
    yield "data: [DONE]\n\n"


def error(status: int, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"type": kind, "message": message}}
