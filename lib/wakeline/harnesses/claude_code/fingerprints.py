"""Fingerprints for calls that go into no trace, and are compared with none in one."""

from __future__ import annotations

from wakeline.base.checksum import checksum_of_bytes
from wakeline.harnesses import calls
from wakeline.io.decoding import encode_sorted


def quick_fingerprint(tool: str, arguments: object) -> str:
    """Tells apart the same JSON inputs as `calls.fingerprint`, in a third of its time."""
    try:
        return hex(checksum_of_bytes(encode_sorted((tool, calls.essential(arguments)))))
    except (UnicodeEncodeError, RecursionError):
        return calls.fingerprint(tool, arguments)
