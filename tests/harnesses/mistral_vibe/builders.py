"""Small builders of Vibe's message logs and chunk stores."""

import json

from tests.support import write_lines

EPOCH_MS = 1_772_359_200_000


def sessions_folder(machine):
    return machine.home / ".vibe" / "logs" / "session"


def write_json(path, value):
    return write_lines(path, [json.dumps(value)])


def prompt(text="Fix it", **fields):
    return {"role": "user", "content": text, **fields}


def reply(text="Done.", **fields):
    return {"role": "assistant", "content": text, **fields}


def asks_for(call, name="bash", shown=None, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    request = {"id": call, "function": function} | ({"presentation": shown} if shown else {})
    return {"role": "assistant", "tool_calls": [request]}


def result(call, text, **fields):
    return {"role": "tool", "tool_call_id": call, "content": text, **fields}


def stats(whole_input, output, **more):
    return {"session_prompt_tokens": whole_input, "session_completion_tokens": output, **more}


def save_messages(parent, session, messages, cwd=None, **meta):
    folder = parent / f"session_20260301_100000_{session[:8]}"
    place = {"environment": {"working_directory": str(cwd)}} if cwd else {}
    write_json(folder / "meta.json", {"session_id": session} | place | meta)
    return write_lines(folder / "messages.jsonl", messages)


def entry(kind, name, second, took=0, /, **fields):
    created = EPOCH_MS + 1000 * second
    return {
        "type": kind,
        "id": name,
        "createdAt": created,
        "updatedAt": created + 1000 * took,
    } | fields


def said(role, name, second, text="Done."):
    return entry("message", name, second, role=role, content=[{"type": "text", "text": text}])


def effect(name, second, command="ls", took=0, **state):
    detail = {"toolName": "file_system.bash", "input": {"command": command}}
    state = state or {"status": "completed", "output": {"structured_content": {"returncode": 0}}}
    return entry("effect", f"effect-{name}", second, took, detail=detail, state=state)


def remembered(role, *blocks, **fields):
    return {"source": "history", "message": {"role": role, "content": list(blocks), **fields}}


def text_block(text="Done."):
    return {"type": "text", "text": text}


def call_block(call, name="bash", **arguments):
    return {"type": "tool_call", "id": call, "name": name, "arguments": {"value": arguments}}


def answer(action, whole_input, output, *parts):
    usage = {"input_tokens": whole_input, "cached_input_tokens": 0, "output_tokens": output}
    done = {"type": "completion_succeeded", "result": {"parts": list(parts), "usage": usage}}
    return {"type": "action_result", "payload": {"action_id": action, "result": done}}


def delta(*changes):
    return {"type": "projection_delta", "payload": {"delta": list(changes)}}


def store(session, history=(), context=(), journal=(), total=None, compactions=0, **state):
    """The files of a store of one generation, by their paths."""
    usage = total and {"inputTokens": total[0], "cachedInputTokens": 0, "outputTokens": total[1]}
    described = {"createdAt": EPOCH_MS, "tokenUsage": usage, **state}
    return {
        "CURRENT": {
            "store_format": "mistral.vibe.unified-session-store/v1",
            "store_format_minor": 9,
            "generation": "1",
            "session_id": session,
        },
        "generations/1/manifest.json": {
            "projection_state": {"chunks": ["history"]},
            "checkpoint": {"chunks": ["context"]},
            "recovery_journal_segment": {"path": "journal/2.jsonl"},
        },
        "generations/1/projection-state.json": {"snapshot": {"session": described}},
        "generations/1/checkpoint.json": {"compaction_count": compactions},
        "generations/1/runtime-state.json": {"provider_operations": []},
        "chunks/history.json": list(history),
        "chunks/context.json": list(context),
        "journal/2.jsonl": list(journal),
    }


def save_store(folder, files):
    for name, content in files.items():
        if name.endswith(".jsonl") and isinstance(content, list):
            write_lines(folder / name, content)
        else:
            write_json(folder / name, content)
    return folder / "CURRENT"
