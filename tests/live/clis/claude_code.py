from collections.abc import Mapping
from pathlib import Path

from tests.live.clis.base import DUMMY_KEY, Cli, last
from tests.live.model.script import Call
from tests.live.model.wires import Json, anthropic_messages


class ClaudeCode(Cli):
    name = "claude-code"
    programs = ("claude",)
    home_name = ".claude"
    wire = anthropic_messages

    def configure(self, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # The default of ten retries makes a scripted error take minutes.
            "CLAUDE_CODE_MAX_RETRIES": "1",
        }

    def trust(self, folder: Path, env: Mapping[str, str]) -> None:
        """A headless turn runs the project's hooks without asking."""

    def arguments(self, prompt: str, resume: str | None) -> list[str]:
        return [
            *("-p", prompt, "--output-format", "stream-json", "--verbose"),
            *("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Edit,Write,Agent"),
            *(("--resume", resume) if resume else ()),
        ]

    def read_output(self, records: list[Json]) -> tuple[str | None, str | None]:
        return last(records, "session_id"), last(records, "result", type="result", is_error=False)

    def shell_call(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def write_call(self, path: str, text: str) -> Call:
        return Call("Write", {"file_path": path, "content": text})
