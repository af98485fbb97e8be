"""The interface for finding and reading a harness's logs: `FORMATS` in its module `logs`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from typing import Any, ClassVar, NamedTuple

from wakeline import harnesses
from wakeline.base import paths
from wakeline.io.jsonl import Problems
from wakeline.trace.events import Event

# A reader may end a session's events with this one, to give the time of its last record.
# It sets the session's end, and is never shown or stored.
LAST_RECORD = "log.last_record"


class Detail(IntEnum):
    """How much a command needs. A reader may always give more, and saves time by giving less."""

    COUNTS = 0
    """Enough to total a log that is not joined with another. Like USAGE, but a reader may omit
    prompts between two turns of a session, and every edit but those that the main agent made after
    it started a sub-agent."""
    USAGE = 1
    """Requests, totals, prompts, sub-agents, and `tool.pre` of the kinds `edit` and `agent`.
    A reader may omit the session's title."""
    OUTCOMES = 2
    """Also every call and its outcome, without inputs, outputs and assistant texts."""
    EFFECTS = 3
    """Also inputs, outputs and texts. A reader may omit the output of a read, a search or a web
    call that succeeded, and may give fingerprints that equal only its own at this level."""
    EVERYTHING = 4


class Scope(NamedTuple):
    """Which sessions are wanted: those of one checkout, or all if `checkout` is None."""

    checkout: str | None = None
    name: str | None = None
    """The value of `--name`."""
    worktrees: tuple[str, ...] = ()
    """The checkout's linked worktrees, whose sessions are wanted too."""

    @property
    def trees(self) -> tuple[str, ...]:
        return (self.checkout, *self.worktrees) if self.checkout else ()

    def holds(self, cwd: str) -> bool:
        return any(paths.leads_inside(cwd, tree) for tree in self.trees)


class Log(NamedTuple):
    """The files that are read together: usually those of one session and its sub-agents."""

    format: str
    files: tuple[str, ...]
    """Every file that the events depend on, since their times and sizes key the cache."""
    located_in_checkout: bool = False
    """Whether the path of the log assigns it to the checkout."""
    location_overrides_cwd: bool = False
    """Whether `located_in_checkout` holds even if the records name another directory."""
    title: str | None = None
    """The session's title, if the harness keeps that in one index for all sessions."""
    part: str | None = None
    """The one session to read, where the files hold many, as a database does."""
    parts: int = 1
    """How many sessions share the files."""


class LogFormat(ABC):
    """One log format of a harness.

    `default_roots`, `log_dirs` and `companion_files` run before the sandbox is entered, and say
    which paths it must allow. They look at names, never into files. Every command imports every
    format, so a format imports its reader only inside `read`.
    """

    name: ClassVar[str]
    harness: ClassVar[str | None] = None
    """The `source` of all its events, if that is always the same."""

    def default_roots(self, checkout: str | None) -> list[str]:
        """The default roots, whether they exist or not."""
        return []

    def log_dirs(self, root: str) -> list[str] | None:
        """The log folders and index files of a root; None if the root is not this harness's."""
        return None

    def search_dirs(self, root: str, problems: Problems) -> list[str]:
        """The parts of a root that can be searched in parallel; by default, the root itself."""
        return [root]

    def find(self, search_dir: str, scope: Scope, problems: Problems, /) -> Iterable[Log]:
        """The logs in one of the `search_dirs`. Logs that are out of scope may be omitted."""
        return ()

    def companion_files(self, path: str) -> list[str]:
        """What `log_at` and `read` would open besides `path`, if that is a log of this format."""
        return []

    @abstractmethod
    def recognises(self, records: Sequence[dict[str, Any]]) -> bool:
        """Whether a file has this format, given its first records or its one JSON document."""

    def recognises_database(self, path: str) -> bool:
        """Whether a SQLite file has this format. Raises Unreadable."""
        return False

    def log_at(self, path: str, scope: Scope, problems: Problems) -> Log:
        """The log whose main file is `path`."""
        return Log(self.name, (path,))

    def name_of(self, scope: Scope) -> str | None:
        """What the harness calls the checkout, if it has a name of its own for it."""
        return None

    @abstractmethod
    def read(self, log: Log, detail: Detail, problems: Problems) -> Iterator[Event]:
        """The events in order of time, starting each session with a `trace.source`.

        Each request and call comes once, with its final figures, and attributes have the types
        in `harnesses.attributes`. A damaged record is skipped and reported to `problems`.
        """


@cache
def formats() -> dict[str, LogFormat]:
    modules = (harnesses.load(name, "logs") for name in harnesses.offering("logs"))
    return {each.name: each for module in modules for each in module.FORMATS}
