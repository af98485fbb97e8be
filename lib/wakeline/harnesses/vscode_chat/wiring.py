"""VS Code Chat runs Copilot CLI's hook file, so a file of its own would deliver events twice."""

from __future__ import annotations

import os
from collections.abc import Sequence

from wakeline.harnesses import wiring
from wakeline.harnesses.copilot_cli.wiring import hook_file
from wakeline.harnesses.vscode_chat import NAME
from wakeline.harnesses.wiring import Guard, Lookup, ProjectFile

_USER_FOLDERS = (".vscode", ".vscode-insiders", ".vscode-server", ".vscode-server-insiders")


class VsCodeChat(wiring.Wiring):
    name = NAME
    programs = ("code", "code-insiders")
    unseen_trust_step = "trust the workspace when VS Code asks"

    def files(self, guard: Guard, clearing_calls: Sequence[str]) -> list[ProjectFile]:
        return [hook_file(guard)]

    def signs_of_use(self) -> list[str]:
        return [os.path.join(os.path.expanduser("~"), folder) for folder in _USER_FOLDERS]

    def disabled(self, lookup: Lookup) -> str | None:
        path = self.in_checkout(".vscode/settings.json")
        is_off = lookup(path, "chat.useHooks") is False
        return f"chat.useHooks is false in {path}; remove it" if is_off else None


WIRING = VsCodeChat
