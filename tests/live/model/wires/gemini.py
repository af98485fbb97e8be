"""Google's generateContent format."""

import json
import re
from collections.abc import Iterator

from tests.live.model.wires import Json, Message, Request, Response, data_event, text_of

HAS_CACHE_WRITES = False

_PATH = re.compile(r"/v1beta/models/([^:]+):(generateContent|streamGenerateContent)")
_STATUS_NAMES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}


def serves(path: str) -> bool:
    return _PATH.fullmatch(path) is not None


def parse(path: str, body: Json) -> Request:
    ((model, method),) = _PATH.findall(path)
    return Request(
        model=model,
        system=text_of(body.get("systemInstruction", {}).get("parts")),
        messages=[message for entry in body["contents"] for message in _messages(entry)],
        tools=[
            function["name"]
            for group in body.get("tools", ())
            for function in group.get("functionDeclarations", ())
        ],
        streams=method == "streamGenerateContent",
        wants_json=body.get("generationConfig", {}).get("responseMimeType") == "application/json",
    )


def _messages(entry: Json) -> Iterator[Message]:
    text = text_of(entry["parts"])
    if entry["role"] == "model":
        yield Message("assistant", text)
        return
    for part in entry["parts"]:
        if "functionResponse" in part:
            result = part["functionResponse"]["response"]
            yield Message("tool", result.get("output") or json.dumps(result))
    if text:
        yield Message("user", text)


def whole(request: Request, response: Response) -> Json:
    parts: list[Json] = [{"text": response.text}] if response.text else []
    for call_id, call in response.calls.items():
        parts.append({"functionCall": {"id": call_id, "name": call.name, "args": call.arguments}})
    tokens = response.tokens
    return {
        "responseId": response.id,
        "modelVersion": request.model,
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens.context,
            "cachedContentTokenCount": tokens.cache_read,
            "candidatesTokenCount": tokens.output - tokens.reasoning,
            "thoughtsTokenCount": tokens.reasoning,
            "totalTokenCount": tokens.context + tokens.output,
        },
    }


def stream(request: Request, response: Response) -> Iterator[str]:
    yield data_event(whole(request, response))


def error(status: int, message: str) -> Json:
    name = _STATUS_NAMES.get(status, "INTERNAL")
    return {"error": {"code": status, "message": message, "status": name}}
