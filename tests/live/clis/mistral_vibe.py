from collections.abc import Mapping
from pathlib import Path

from tests.live.clis.base import DUMMY_KEY, Cli, last, toml_string
from tests.live.model.script import Call
from tests.live.model.wires import Json, openai_chat, text_of

_SETTINGS = """\
active_model = "scripted"
enable_auto_update = false
enable_connectors = false
enable_telemetry = false
enable_update_checks = false
experiments.enable = false
providers = [{{ name = "loopback", api_base = "{url}/v1", api_key_env_var = "SCRIPTED_KEY" }}]
models = [{{ name = "scripted-model", alias = "scripted", provider = "loopback" }}]
"""


class MistralVibe(Cli):
    name = "mistral-vibe"
    programs = ("vibe",)
    home_name = ".vibe"
    wire = openai_chat

    def configure(self, url: str) -> dict[str, str]:
        (self.home / "config.toml").write_text(_SETTINGS.format(url=url), encoding="utf-8")
        # Without a key of its vendor's, the CLI would look in the keyring.
        return {"SCRIPTED_KEY": DUMMY_KEY, "MISTRAL_API_KEY": DUMMY_KEY}

    def trust(self, folder: Path, env: Mapping[str, str]) -> None:
        self.trusted.add(folder)
        folders = ", ".join(map(toml_string, sorted(self.trusted)))
        (self.home / "trusted_folders.toml").write_text(f"trusted = [{folders}]\n", "utf-8")

    def arguments(self, prompt: str, resume: str | None) -> list[str]:
        return [
            *("-p", prompt, "--auto-approve", "--output", "streaming"),
            *(("--resume", resume) if resume else ()),
        ]

    def read_output(self, records: list[Json]) -> tuple[str | None, str | None]:
        replies = [text_of(r["content"]) for r in records if r.get("role") == "assistant"]
        return last(records, "sessionId"), replies[-1] if replies else None

    def shell_call(self, command: str) -> Call:
        return Call("bash", {"command": command})

    def write_call(self, path: str, text: str) -> Call:
        return Call("write_file", {"path": path, "content": text})
