import json
from collections.abc import Mapping
from pathlib import Path

from tests.live.clis.base import DUMMY_KEY, Cli, last
from tests.live.model.script import Call
from tests.live.model.wires import Json, gemini

_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
}


class GeminiCli(Cli):
    name = "gemini-cli"
    programs = ("gemini", "node")
    home_name = ".gemini"
    wire = gemini

    def configure(self, url: str) -> dict[str, str]:
        (self.home / "settings.json").write_text(json.dumps(_SETTINGS), encoding="utf-8")
        return {
            "GEMINI_API_KEY": DUMMY_KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            # A named model needs no routing request.
            "GEMINI_MODEL": "gemini-2.5-pro",
        }

    def trust(self, folder: Path, env: Mapping[str, str]) -> None:
        self.trusted.add(folder)
        folders = dict.fromkeys(map(str, self.trusted), "TRUST_FOLDER")
        (self.home / "trustedFolders.json").write_text(json.dumps(folders), encoding="utf-8")

    def arguments(self, prompt: str, resume: str | None) -> list[str]:
        return [
            *("-p", prompt, "--yolo", "-o", "stream-json"),
            # The CLI refuses an untrusted folder; with this flag it only leaves the hooks off.
            *(() if self.trusted else ("--skip-trust",)),
            *(("--resume", resume) if resume else ()),
        ]

    def read_output(self, records: list[Json]) -> tuple[str | None, str | None]:
        return last(records, "session_id"), last(records, "content", role="assistant")

    def shell_call(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def write_call(self, path: str, text: str) -> Call:
        return Call("write_file", {"file_path": path, "content": text})
