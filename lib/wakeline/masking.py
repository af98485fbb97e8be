"""Hide secrets in text. On the hook's path."""

from __future__ import annotations


def mask(text: str) -> str:
    raise NotImplementedError
