"""GitHub Copilot CLI."""

NAME = "copilot-cli"
