"""Serve a playbook over HTTP on loopback, and keep every request."""

import json
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import urlsplit

from tests.live.model.playbook import Playbook, Turn
from tests.live.model.script import Action, Call, HttpError, Step, Tokens
from tests.live.model.side_requests import side_answer
from tests.live.model.wires import Json, Request, Response, Wire

_EVENT_STREAM = "text/event-stream"
_JSON = "application/json"


@dataclass(frozen=True)
class Exchange:
    request: Request
    body: Json
    turn: Turn | None
    status: int
    response: Response | None


class ScriptedModel:
    """A context manager. `requests` holds the scripted exchanges, in order of arrival."""

    def __init__(self, wire: Wire, to_call: Callable[[Action], Call]) -> None:
        self.requests: list[Exchange] = []
        self.side_requests: list[Exchange] = []
        self.unscripted: list[Exchange] = []
        self.unknown_paths: list[str] = []
        self._wire = wire
        self._to_call = to_call
        self._playbook = Playbook(has_cache_writes=wire.HAS_CACHE_WRITES)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def on(self, prompt: str, *steps: Step | HttpError) -> Turn:
        """Answer any prompt that contains `prompt` with these steps, one per request."""
        with self._lock:
            return self._playbook.add(prompt, steps)

    def answer(self, path: str, content: bytes) -> tuple[int, str, str]:
        """Give the status, the content type and the text of the HTTP response."""
        if not self._wire.serves(path):
            self.unknown_paths.append(path)
            return self._refuse(404, f"the scripted model does not serve {path}")
        try:
            body = json.loads(content)
            request = self._wire.parse(path, body)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return self._refuse(400, f"the scripted model cannot read the request: {error!r}")

        with self._lock:
            side_step = side_answer(request)
            turn, step = (None, side_step) if side_step else self._playbook.choose(request.messages)
            if step is None:
                self.unscripted.append(Exchange(request, body, turn, 400, None))
                return self._refuse(400, "the script has no step for this request")
            if isinstance(step, HttpError):
                self.requests.append(Exchange(request, body, turn, step.status, None))
                return self._refuse(step.status, f"scripted error {step.status}")
            response = self._response(step)
            exchanges = self.side_requests if side_step else self.requests
            exchanges.append(Exchange(request, body, turn, 200, response))

        self._closing.wait(step.delay_s)
        if request.streams:
            return 200, _EVENT_STREAM, "".join(self._wire.stream(request, response))
        return 200, _JSON, json.dumps(self._wire.whole(request, response))

    def _response(self, step: Step) -> Response:
        # Readers count each id once across sessions, so ids must differ between servers too.
        calls = {f"call_{_new_id()}": self._to_call(action) for action in step.actions}
        return Response(_new_id(), step.text, calls, step.tokens or Tokens())

    def _refuse(self, status: int, message: str) -> tuple[int, str, str]:
        return status, _JSON, json.dumps(self._wire.error(status, message))


def _new_id() -> str:
    return uuid.uuid4().hex[:16]


class _Server(ThreadingHTTPServer):
    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content_type, text = self.server.model.answer(urlsplit(self.path).path, content)
        payload = text.encode()
        # A CLI that met its deadline is gone by now.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    def do_GET(self) -> None:
        self.do_POST()

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet: the model keeps its own record."""
