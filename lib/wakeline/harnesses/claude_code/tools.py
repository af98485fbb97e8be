"""Claude Code's tools and prompts, for both its logs and its hooks. On the hook's path."""

from __future__ import annotations

from wakeline.harnesses import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wakeline.trace.events import Attrs

KINDS = {
    "Agent": "agent",
    "AskUserQuestion": "ask",
    "Bash": "shell",
    "Edit": "edit",
    "EnterPlanMode": "ask",
    "ExitPlanMode": "ask",
    "Glob": "search",
    "Grep": "search",
    "LS": "search",
    "Monitor": "shell",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "NotebookRead": "read",
    "PowerShell": "shell",
    "Read": "read",
    "Task": "agent",
    "WebFetch": "web",
    "WebSearch": "web",
    "Write": "edit",
    "exit_plan_mode": "ask",
    "mcp__workspace__bash": "shell",
    "mcp__workspace__web_fetch": "web",
}
MCP_PREFIX = "mcp__"
PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")
# The tools whose calls `traces` counts.
COUNTED_TOOLS = {name for name, kind in KINDS.items() if kind in ("edit", "agent")}

_INTERRUPTIONS = (
    "[Request interrupted",
    "[Tool call interrupted",
    "Interrupted by user",
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
    "Streaming fallback - tool execution discarded",
)
_INTERRUPTIONS_AT_END = (
    "This command was cut off:",
    "this call was stopped while running",
    "[Request interrupted by user for tool use]",
    "<error>Command was aborted before completion",
)
_REFUSALS = (
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "User rejected",
    "Claude requested permissions to ",
    "Permission to use ",
    "Permission to read ",
    "Permission to edit ",
    "Permission for this ",
    "File is in a directory that is denied",
    "This command requires approval",
    "This Bash command contains multiple operations",
    "This command uses shell operators that require approval",
    "PreToolUse:",
    "Hook PreToolUse:",
)
_REFUSALS_IN_FIRST_LINE = (" was blocked. For security, ", " operation blocked by hook:")
_FEEDBACK_PREFIXES = ("the user said:", "reason for the rejection:")
_EXIT_PREFIX = "Exit code "

# The values of a hook's `source`, and of a record's `promptSource`, that are not the user.
MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
# Notes from other agents and tasks. The harness may put one line before them.
_NOTES = (
    "<task-notification>",
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
    "<channel source=",
)
# Messages that the harness itself writes under the user's role.
_NOT_A_PROMPT = (
    *_NOTES,
    "[SYSTEM NOTIFICATION - NOT USER INPUT]",
    "Another Claude session sent a message",
    "A peer session sent a message",
    "The coordinator sent a message",
    "Activity was observed in the bound conversation",
    "<<autonomous-loop",
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
)
_CONTEXT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")


def add_target(attrs: Attrs, arguments: object) -> None:
    """Add what a call acts on: its command, its path, or the sub-agent that it starts."""
    if not isinstance(arguments, dict):
        return
    kind = attrs["kind"]
    if kind == "shell":
        if isinstance(command := arguments.get("command"), str):
            attrs["command"] = command
        elif "ws" in arguments:  # Monitor can watch a WebSocket in place of a command.
            attrs["kind"] = "web"
    elif kind == "agent":
        if (stated := arguments.get("subagent_type")) and isinstance(stated, str):
            attrs["agent_type"] = agent_type(stated)
        if isinstance(description := arguments.get("description"), str):
            attrs["description"] = description
    elif kind != "other":
        path = arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path")
        if path and isinstance(path, str):
            attrs["paths"] = [path]


def add_input(
    attrs: Attrs, arguments: object, fingerprint: Callable[[str, object], str] = calls.fingerprint
) -> None:
    if arguments is not None:
        attrs["input"] = arguments
    # A shell call without a command has lost its input, so it gets no fingerprint.
    if isinstance(arguments, dict) and (attrs["kind"] != "shell" or "command" in arguments):
        attrs["fingerprint"] = fingerprint(attrs.get("tool_name", ""), arguments)


def agent_type(stated: str) -> str:
    """Normalise `claude`, which is another name of the general-purpose sub-agent."""
    return "general-purpose" if stated == "claude" else stated


def add_failure(attrs: Attrs, text: str, outcome: str | None = None) -> None:
    """Add a failed call's outcome, exit code and feedback. `outcome` is from its record."""
    text = text.removeprefix("<tool_use_error>").removeprefix("Error: ")
    first_line, _, rest = text.partition("\n")
    digits = first_line.removeprefix(_EXIT_PREFIX)
    has_code = digits != first_line and digits.isdecimal() and len(digits) <= 10
    exit_code = int(digits) if has_code else None
    if text.startswith(_INTERRUPTIONS) or any(
        marker in text[-800:] for marker in _INTERRUPTIONS_AT_END
    ):
        outcome = "interrupted"
    elif outcome is None and exit_code is not None:
        outcome = calls.shell_outcome(attrs.get("command"), exit_code, rest)
    elif outcome is None:
        refused = text.startswith(_REFUSALS) or any(
            marker in first_line for marker in _REFUSALS_IN_FIRST_LINE
        )
        outcome = "refused" if refused else "error"
    attrs["outcome"] = outcome
    if exit_code is not None:
        attrs["exit_code"] = exit_code
    if outcome == "refused":
        for prefix in _FEEDBACK_PREFIXES:
            if feedback := text.partition(prefix)[2].strip():
                attrs["feedback"] = feedback


def starts_in_background(tool: str | None, arguments: object) -> bool:
    """Whether a shell call asks to run in the background. A slow one is moved there anyway."""
    is_asked_for = isinstance(arguments, dict) and arguments.get("run_in_background") is True
    return is_asked_for or tool == "Monitor"


def mcp_task_in(result: str) -> str | None:
    """The id of the task in an MCP call's result, if the result only says that the call goes on."""
    if not result.startswith('MCP tool "'):
        return None
    task = result[:1000].partition(" the background as task ")[2].partition(" ")[0]
    return task.rstrip(".,;") or None


def may_be_accepted_plan(attrs: Attrs, text: str) -> bool:
    """A plan that the user accepts with a cleared context gets the result of a refused one."""
    return (
        attrs.get("tool_name") in PLAN_TOOLS
        and attrs["outcome"] == "refused"
        and "feedback" not in attrs
        and "The user doesn't want to proceed" in text[:80]
    )


def is_note(text: str) -> bool:
    """Whether the text is one line and then a note from another agent or a task."""
    return text.partition("\n")[2].lstrip().startswith(_NOTES)


def typed_text(text: str) -> str:
    """The part of a user message that the user typed; "" if the harness wrote it all."""
    text = text.strip()
    if text.startswith("<"):
        text = _strip_context(text)
    # A command that expands to a prompt starts with this tag. A local command does not.
    if text.startswith("<command-message>"):
        return f"{tag_content(text, 'command-name')} {tag_content(text, 'command-args')}".strip()
    return "" if text.startswith(_NOT_A_PROMPT) or is_note(text) else text


def _strip_context(text: str) -> str:
    """Strip the context blocks at the start of a text. Slicing once keeps the time linear."""
    start = 0
    while tag := next((tag for tag in _CONTEXT_TAGS if text.startswith(f"<{tag}>", start)), None):
        if (start := text.find(f"</{tag}>", start)) < 0:
            return ""
        start += len(f"</{tag}>")
        while text[start : start + 1].isspace():
            start += 1
    return text[start:]


def tag_content(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
