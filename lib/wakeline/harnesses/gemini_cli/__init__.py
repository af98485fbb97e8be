"""Gemini CLI."""

NAME = "gemini-cli"
