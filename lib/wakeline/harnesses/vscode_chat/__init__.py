"""Copilot Chat in VS Code."""

NAME = "vscode-chat"
