"""Mistral Vibe."""

NAME = "mistral-vibe"
