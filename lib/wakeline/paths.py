"""Compare paths that a log states, which may come from another operating system."""

from __future__ import annotations

import os
import posixpath


def _has_drive(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or _has_drive(path)


def normalise(path: str) -> str:
    """The path with forward slashes, and without `.` and `..`."""
    if not path.startswith("/"):
        path = path.replace("\\", "/")
    return posixpath.normpath(path)


def relative_to(path: str, folder: str) -> str | None:
    """What follows `folder` in `path`: "" for the folder itself, None for a path outside."""
    inner, outer = normalise(path) + "/", normalise(folder).rstrip("/") + "/"
    head = inner[: len(outer)]
    if head == outer or (_has_drive(folder) and head.lower() == outer.lower()):
        return inner[len(outer) : -1]
    return None


def is_inside(path: str, folder: str) -> bool:
    return relative_to(path, folder) is not None


def leads_inside(path: str, real_folder: str) -> bool:
    """Like `is_inside`, but also through the links that exist on this machine."""
    if is_inside(path, real_folder):
        return True
    try:
        return os.path.isabs(path) and is_inside(os.path.realpath(path), real_folder)
    except (OSError, ValueError):
        return False
