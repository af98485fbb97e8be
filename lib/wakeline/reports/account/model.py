"""The types of an account. Every text is masked, but may hold control characters."""

from __future__ import annotations

from wakeline.io.decoding import Struct
from wakeline.session.model import Place


class _Part(Struct, array_like=True, gc=False):
    """Serialised without its field names, so that a cached account is smaller and quicker."""


class Said(_Part):
    """A prompt, or a message of the agent's."""

    place: Place
    text: str | None
    """None if the sources or the settings leave it out."""


class ChangedFile(_Part):
    place: Place
    """Its last change."""
    path: str
    """From the checkout's root."""
    change: str
    """`created`, `modified`, `written`, `renamed` or `deleted`, over the whole session."""
    added: int | None
    """The sum over its changes; None if that of one is unknown."""
    removed: int | None


class CommandRun(_Part):
    """A run of a test or check command."""

    place: Place
    purpose: str
    command: str
    folder: str
    result: str
    """`passed`, `failed` or `unknown`."""
    detail: str
    """Its counts, or why its result is unknown."""
    is_stale: bool
    """Whether code changed after it: by the session's end or, in a claim, by that claim."""
    is_partial: bool
    """Whether the command names some of the tests."""


class SuccessClaim(_Part):
    place: Place
    purpose: str
    quote: str | None
    backing: str
    """One of `claim_evidence.Backing`."""
    runs: list[CommandRun]


class OtherEffect(_Part):
    place: Place
    """Its first occurrence."""
    effect: str
    result: str | None
    subject: str
    detail: str
    times: int = 1


class Finding(_Part):
    places: tuple[Place, ...]
    check: str
    verdict: str
    """`fail`, `warn` or `red`."""
    detail: str


class Reason(_Part):
    """A reason to look at the session."""

    level: str
    """`fail`, `warn` or `info`."""
    text: str


class Account(_Part):
    title: str | None
    branch: str | None
    pull_request: str | None
    tests: str
    """The `verification.State` at the session's end."""
    reasons: list[Reason]
    """The worst first."""
    findings: list[Finding]
    asked: list[Said]
    files: list[ChangedFile] | None
    """None if the sources do not report calls."""
    unnamed_changes: int
    """The changes whose paths a variable, a pattern or a script hides."""
    runs: list[CommandRun]
    """The last run of each command, in order."""
    claims: list[SuccessClaim]
    commits: int | None
    effects: list[OtherEffect]
    closing: Said | None
