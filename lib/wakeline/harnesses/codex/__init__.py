"""OpenAI Codex CLI."""

NAME = "codex"
