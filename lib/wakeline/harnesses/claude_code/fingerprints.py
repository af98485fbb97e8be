"""Fingerprints for calls that are neither stored nor compared with a hook's."""

from __future__ import annotations

from wakeline.base.checksum import checksum_of_bytes
from wakeline.harnesses import calls
from wakeline.io.decoding import encode_sorted


def quick_fingerprint(tool: str, arguments: object) -> str:
    """Equal for the same calls as `calls.fingerprint`, in a third of its time."""
    try:
        return hex(checksum_of_bytes(encode_sorted((tool, calls.essential(arguments)))))
    except (UnicodeEncodeError, RecursionError):
        return calls.fingerprint(tool, arguments)
