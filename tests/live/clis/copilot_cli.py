import json
from collections.abc import Mapping
from pathlib import Path

from tests.live.clis.base import Cli, last
from tests.live.model.script import Call
from tests.live.model.wires import Json, openai_chat


class CopilotCli(Cli):
    name = "copilot-cli"
    programs = ("copilot", "node")
    home_name = ".copilot"
    wire = openai_chat

    def configure(self, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "scripted-model",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        }

    def trust(self, folder: Path, env: Mapping[str, str]) -> None:
        self.trusted.add(folder)
        settings = {"trustedFolders": sorted(map(str, self.trusted))}
        (self.home / "config.json").write_text(json.dumps(settings), encoding="utf-8")

    def arguments(self, prompt: str, resume: str | None) -> list[str]:
        return [
            *("-p", prompt, "--allow-all-tools", "--output-format", "json"),
            *((f"--resume={resume}",) if resume else ()),
        ]

    def read_output(self, records: list[Json]) -> tuple[str | None, str | None]:
        messages = [record["data"] for record in records if record["type"] == "assistant.message"]
        return last(records, "sessionId"), last(messages, "content")

    def shell_call(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Scripted command"})

    def write_call(self, path: str, text: str) -> Call:
        return Call("create", {"path": path, "file_text": text})
