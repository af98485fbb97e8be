"""The fields of Vibe's meta.json files and message logs that Wakeline reads."""

from __future__ import annotations

from typing import Any, TypeVar

from wakeline.harnesses import log_head
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.token_counts import split_input
from wakeline.harnesses.truncate import LONG, truncate_long_strings
from wakeline.io import jsonl, textfiles
from wakeline.io.decoding import Count, Raw, RecordDecoder, Struct, field
from wakeline.io.jsonl import Problems
from wakeline.io.textfiles import Unreadable
from wakeline.trace.events import drop_none

T = TypeVar("T")
ABSENT = Raw()
# Mistral points this name at one model after another. Vibe's alias says which one it was.
_DEFAULT_MODEL = "mistral-vibe-cli-latest"


class Stats(Struct, gc=False):
    session_prompt_tokens: Count | None = None
    session_cached_tokens: Count | None = None
    session_completion_tokens: Count | None = None
    # The number of prompts plus the number of requests.
    steps: Count | None = None

    def counts(self) -> dict[str, Any]:
        return counts_of(
            self.session_prompt_tokens, self.session_cached_tokens, self.session_completion_tokens
        )


class Environment(Struct, gc=False):
    working_directory: str | None = None


class ChildLink(Struct, gc=False):
    session_id: str | None = None
    tool_call_id: str | None = None
    agent: str | None = None


class Model(Struct, gc=False):
    name: str | None = None
    alias: str | None = None


class Config(Struct, gc=False):
    model_name: str | None = None
    active_model: str | None = None
    models: dict[str, Model] | list[Model] | None = None


class Meta(Struct, gc=False):
    session_id: str | None = None
    parent_session_id: str | None = None
    start_time: Any = None
    end_time: Any = None
    title: str | None = None
    git_branch: str | None = None
    environment: Environment | None = None
    child_sessions: list[ChildLink] | None = None
    stats: Stats | None = None
    config: Config | None = None
    agent_config: Config | None = None

    @property
    def cwd(self) -> str | None:
        return self.environment.working_directory if self.environment else None

    def model_attrs(self) -> dict[str, Any]:
        config = self.config or self.agent_config or Config()
        models = config.models.values() if isinstance(config.models, dict) else config.models
        names = (model.name for model in models or () if model.alias == config.active_model)
        name, alias = config.model_name or next(names, None), config.active_model
        return drop_none(model=name or alias, model_alias=alias if name == _DEFAULT_MODEL else None)

    def info(self) -> dict[str, Any]:
        """The attributes of `session.info`."""
        return drop_none(title=self.title or None, branch=self.git_branch or None)


class Function(Struct, gc=False):
    name: str | None = None
    arguments: Any = None


class ToolCallRecord(Struct, gc=False):
    id: str | None = None
    function: Function = field(default_factory=Function)
    presentation: Raw = ABSENT


class ToolResult(Struct, gc=False):
    output: Any = None
    duration: float | None = None
    cancelled: bool | None = None


class Part(Struct, gc=False):
    text: str | None = None


class MessageRecord(Struct, gc=False):
    role: str | None = None
    content: str | list[Part] | None = None
    message_id: str | None = None
    injected: bool | None = None
    user_display_content: Raw = ABSENT
    context_boundary: str | None = None
    tool_calls: list[ToolCallRecord] | None = None
    name: str | None = None
    tool_call_id: str | None = None
    tool_result: ToolResult | None = None


class _RoleOnly(Struct, gc=False):
    role: str | None = None


class Document(Struct, gc=False):
    """A whole session of version 1."""

    metadata: Meta
    messages: list[Raw]


_META = RecordDecoder(
    Meta,
    essential=("session_prompt_tokens", "session_cached_tokens", "session_completion_tokens"),
)
DOCUMENTS = RecordDecoder(Document)
_MESSAGES = RecordDecoder(MessageRecord)
_ROLES = RecordDecoder(_RoleOnly)


def message_in(text: bytes, detail: Detail) -> MessageRecord | None:
    if len(text) > LONG and detail < Detail.EFFECTS and _ROLES.scan(text) == _RoleOnly("tool"):
        return _MESSAGES.scan(truncate_long_strings(Raw(text)))
    return _MESSAGES.scan(text)


def counts_of(whole_input: int | None, cached: int | None, output: int | None) -> dict[str, Any]:
    """Vibe's providers charge nothing for writing the cache, so such tokens are fresh input."""
    return split_input(whole_input, None if cached is None else 0, cached, output)


def text_of(content: str | list[Part] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part.text for part in content if part.text)
    return content or ""


def is_scheduled(user_display_content: Raw) -> bool:
    """Whether a prompt was sent by a /loop, and not by the user."""
    return b'"vibe.scheduled_loop"' in bytes(user_display_content)


def arguments_of(stated: object) -> object:
    """A model writes arguments as JSON inside a string, which is not always valid."""
    if isinstance(stated, str):
        decoded = jsonl.decode_object(stated.encode(errors="replace"))
        return stated if decoded is None else decoded
    return stated


def read_meta(path: str, problems: Problems) -> Meta:
    """Read meta.json. If it is damaged, keep the directory, so that the session is still found."""
    return read_file(_META, path, problems) or Meta(
        environment=Environment(log_head.find_string_in_file(path, "working_directory"))
    )


def read_file(decoder: RecordDecoder[T], path: str, problems: Problems) -> T | None:
    """Decode a file that holds one record. On failure, note a problem and return None."""
    try:
        record = decoder.scan(textfiles.read_bytes(path))
    except (OSError, Unreadable) as error:
        problems.unread(path, error)
        return None
    if record is None:
        problems.unread(path, "damaged, or not in a known format")
    return record
