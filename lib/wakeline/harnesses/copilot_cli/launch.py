"""Drive Copilot CLI headless."""

from __future__ import annotations

from collections.abc import Sequence

from wakeline.harnesses.copilot_cli import NAME
from wakeline.harnesses.launch import Answer, Launch, Permissions, Record, Request, inner, last_text

_ALLOWED = {
    Permissions.READ: (),
    Permissions.EDIT: ("--allow-tool=write",),
    Permissions.SHELL: ("--allow-tool=write", "--allow-tool=shell"),
}


class CopilotCli(Launch):
    name = NAME
    program = "copilot"
    home_variable = "COPILOT_HOME"
    home_name = ".copilot"
    aside_has_no_tools = takes_new_id = True
    session_variables = (
        *("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_PROJECT_DIR"),
        "COPILOT_ALLOW_ALL",
    )

    def arguments(self, request: Request) -> list[str]:
        words = ["--output-format=json", *_ALLOWED[request.permissions]]
        if request.resume:
            words.append(f"--resume={request.resume}")
        elif request.new_id:
            words.append(f"--session-id={request.new_id}")
        # The list may not be empty, and no tool has this name.
        return [*words, *request.options, *(("--available-tools=none",) if request.aside else ())]

    def variables(self, model: str | None) -> dict[str, str]:
        # --trust-folder is refused on a resumed turn.
        return {"GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true"}

    def answer(self, records: Sequence[Record]) -> Answer:
        own = [record for record in records if "agentId" not in record]
        reply = last_text(inner(own, "data", type="assistant.message"), "content")
        error = last_text(inner(own, "data", type="session.error"), "message")
        return Answer(last_text(records, "sessionId"), reply, error)


LAUNCH = CopilotCli()
