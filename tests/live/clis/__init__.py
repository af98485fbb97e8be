"""How to configure and start each real CLI, independently of the product's own recipes."""

from tests.live.clis.base import Cli
from tests.live.clis.claude_code import ClaudeCode
from tests.live.clis.codex import Codex
from tests.live.clis.copilot_cli import CopilotCli
from tests.live.clis.gemini_cli import GeminiCli
from tests.live.clis.mistral_vibe import MistralVibe

_ALL: tuple[type[Cli], ...] = (ClaudeCode, CopilotCli, MistralVibe, Codex, GeminiCli)
CLIS = {cli.name: cli for cli in _ALL}
