"""Write the start and the end of one thread's tool calls as events."""

from __future__ import annotations

from typing import TYPE_CHECKING

from wakeline.base import paths
from wakeline.harnesses.codex import results, tools
from wakeline.harnesses.codex.event_buffer import EventBuffer, Response
from wakeline.harnesses.codex.records import Payload
from wakeline.harnesses.logs import Detail
from wakeline.harnesses.truncate import truncate_long_strings

if TYPE_CHECKING:
    from wakeline.trace.events import Attrs


class TrackedCall:
    __slots__ = ("attrs", "id", "in_background", "outputs", "polls", "report", "response")

    def __init__(self, call_id: str | None, attrs: Attrs, response: Response) -> None:
        self.id = call_id or ""
        self.attrs = {"call_id": call_id, **attrs} if call_id else attrs.copy()
        self.response = response
        self.report: Payload | None = None
        self.in_background = False
        """Whether the model got an answer while the call was still running."""
        self.outputs: list[str] = []
        """What it has printed so far, if it is still running."""
        self.polls: str | None = None
        """The id of the process or script that it waits for."""


class CallWriter:
    def __init__(self, buffer: EventBuffer, detail: Detail, session_cwd: str | None) -> None:
        self.wants_texts = detail >= Detail.EFFECTS
        self.cwd = session_cwd
        """The directory of the current turn."""
        self._buffer, self._session_cwd = buffer, session_cwd

    def start(self, call: TrackedCall, began: str | None = None) -> None:
        if not self.wants_texts:
            call.attrs.pop("input", None)
        attrs = call.attrs
        cwd = self._other_directory(attrs.pop("cwd", None))
        if cwd and attrs["kind"] in ("shell", "edit"):
            attrs["cwd"] = cwd
        if "paths" in attrs and self.cwd != self._session_cwd:
            attrs["paths"] = [tools.join(self.cwd, path) for path in attrs["paths"]]
        self._buffer.emit("tool.pre", call.response.add_request_id(attrs.copy()), began)

    def end(self, call: TrackedCall, result: Attrs) -> None:
        attrs = call.attrs | result
        attrs.pop("cwd", None)
        if report := call.report:
            if "output" in attrs or not self.wants_texts:
                report.aggregated_output = truncate_long_strings(report.aggregated_output)
            results.add_report(attrs, report, in_background=call.in_background)
        if call.outputs and not attrs.get("output"):
            attrs["output"] = "".join(call.outputs)
        if call.in_background and attrs["kind"] == "shell":
            attrs["background"] = True
        if not self.wants_texts:
            attrs.pop("output", None)
            attrs.pop("input", None)
        self._buffer.emit("tool.post", call.response.add_request_id(attrs))

    def _other_directory(self, stated: str | None) -> str | None:
        """The directory of a call, unless that is the session's."""
        cwd = tools.join(self.cwd, stated) if stated else self.cwd
        if not cwd or cwd == self._session_cwd:
            return None
        is_same = self._session_cwd and paths.normalise(cwd) == paths.normalise(self._session_cwd)
        return None if is_same else cwd
