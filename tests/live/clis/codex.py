import json
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

from tests.live.clis.base import DUMMY_KEY, Cli, last, toml_string
from tests.live.model.script import Call
from tests.live.model.wires import Json, openai_responses
from tests.live.process import DEADLINE_S, process_group

_SETTINGS = """\
model = "gpt-5.5"
model_provider = "loopback"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
# Where it may write to /tmp, the sandbox can leave an empty /tmp/.git, which is a checkout.
sandbox_workspace_write.exclude_slash_tmp = true
features = {{ apps = false, plugins = false, daemon_auto_start = false }}

[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 1
"""


class Codex(Cli):
    name = "codex"
    programs = ("codex", "node")
    home_name = ".codex"
    wire = openai_responses

    def __init__(self, user_home: Path) -> None:
        super().__init__(user_home)
        self._url = ""
        self._hook_hashes: dict[str, str] = {}

    def configure(self, url: str) -> dict[str, str]:
        self._url = url
        self._write_settings()
        return {"SCRIPTED_KEY": DUMMY_KEY}

    def trust(self, folder: Path, env: Mapping[str, str]) -> None:
        """Trust the project, and then each hook as it now reads."""
        self.trusted.add(folder)
        self._write_settings()
        for hook in _list_hooks(folder, env):
            self._hook_hashes[hook["key"]] = hook["currentHash"]
        self._write_settings()

    def _write_settings(self) -> None:
        tables = [_SETTINGS.format(url=self._url)]
        for folder in sorted(self.trusted):
            tables.append(f'[projects.{toml_string(folder)}]\ntrust_level = "trusted"\n')
        for key, digest in self._hook_hashes.items():
            tables.append(f'[hooks.state.{toml_string(key)}]\ntrusted_hash = "{digest}"\n')
        (self.home / "config.toml").write_text("\n".join(tables), encoding="utf-8")

    def arguments(self, prompt: str, resume: str | None) -> list[str]:
        session = ("resume", resume) if resume else ()
        return ["exec", "--json", "-s", "workspace-write", *session, prompt]

    def read_output(self, records: list[Json]) -> tuple[str | None, str | None]:
        items = [record["item"] for record in records if record["type"] == "item.completed"]
        return last(records, "thread_id"), last(items, "text", type="agent_message")

    def shell_call(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})

    def write_call(self, path: str, text: str) -> Call:
        """A patch always ends the file with a newline."""
        added = "".join(f"+{line}\n" for line in text.removesuffix("\n").split("\n"))
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")


def _list_hooks(folder: Path, env: Mapping[str, str]) -> list[Json]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with process_group(["codex", "app-server"], cwd=folder, env=env, **pipes) as server:
        deadline = threading.Timer(DEADLINE_S, server.terminate)
        deadline.start()
        try:
            _ask(server, "initialize", {"clientInfo": {"name": "live-tests", "version": "1"}})
            listing = _ask(server, "hooks/list", {"cwds": [str(folder)]})
        finally:
            deadline.cancel()
    return [hook for entry in listing["data"] for hook in entry["hooks"]]


def _ask(server: subprocess.Popen[str], method: str, params: Json) -> Json:
    assert server.stdout
    question = {"id": method, "method": method, "params": params}
    print(json.dumps(question), file=server.stdin, flush=True)
    for message in map(json.loads, server.stdout):
        if message.get("id") == method:
            if "error" in message:
                raise RuntimeError(f"codex app-server refused {method}: {message['error']}")
            return dict(message["result"])
    raise RuntimeError(f"codex app-server ended without answering {method}")
