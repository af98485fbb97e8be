"""Post an export to a real Arize Phoenix with the manual's recipe, and read the spans back.

Phoenix opens its gRPC port on every interface, so run this where there is only loopback:
`tests/live/run -m external tests/external`.
"""

import json
import re
import socket
import subprocess
import time
import urllib.request

import pytest

from tests.export.sessions import TOTALS, eventful
from tests.external.tools import python_of
from tests.support import REPOSITORY, write_lines

pytestmark = pytest.mark.external

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
QUIET = {
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    "PHOENIX_ENABLE_MCP_SERVER": "false",
    "PHOENIX_ALLOWED_SANDBOX_PROVIDERS": "NONE",
}
PATIENCE_S = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def fetch(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(url, timeout=10) as response:
            return response.read()
    except OSError:
        return None


def eventually(look):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, "Phoenix did not get there"
        time.sleep(0.5)
    return found


@pytest.fixture
def phoenix(machine):
    port, log = free_port(), machine.home / "phoenix.log"
    place = {"PHOENIX_HOST": "127.0.0.1", "PHOENIX_PORT": port, "PHOENIX_GRPC_PORT": free_port()}
    command = python_of("phoenix"), "-m", "phoenix.server.main", "serve"
    with log.open("wb") as file:
        server = subprocess.Popen(
            command, env=machine.env | place | QUIET, cwd=machine.home, stdout=file, stderr=file
        )
    try:
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: server.poll() is not None or fetch(f"{url}/healthz"))
        assert server.poll() is None, log.read_text()
        yield url
    finally:
        server.kill()
        server.wait()


def recipe():
    page = (REPOSITORY / "man" / "man1" / "trace-export.1").read_text()
    [lines] = re.findall(r"^(trace-export [^\n]*\|\n.*?)^\.Ed", page, re.M | re.S)
    return lines.replace("\\e", "\\")


def test_phoenix_understands_what_the_manuals_recipe_posts(machine, phoenix):
    events = eventful(traceparent=f"00-{TRACE}-{PARENT}-01")
    write_lines(machine.checkout / "reports" / "telemetry" / "task" / "trace.jsonl", events)
    posted = machine.run("sh", "-c", recipe(), env={"OTEL_EXPORTER_OTLP_ENDPOINT": phoenix})
    assert (posted.status, posted.err) == (0, "")

    kinds = ["AGENT"] * 2 + ["LLM"] * 7 + ["TOOL"] * 5

    def all_spans():
        spans = json.loads(fetch(f"{phoenix}/v1/projects/default/spans") or "{}").get("data", [])
        return spans if len(spans) >= len(kinds) else None

    spans = eventually(all_spans)
    assert sorted(span["span_kind"] for span in spans) == kinds
    assert {span["context"]["trace_id"] for span in spans} == {TRACE}
    assert sum(span["status_code"] == "ERROR" for span in spans) == 4

    def counted(name):
        return sum(span["attributes"].get(f"llm.token_count.{name}", 0) for span in spans)

    assert counted("completion") == TOTALS["output"]
    assert counted("prompt") == sum(TOTALS.values()) - TOTALS["output"]
    assert counted("prompt_details.cache_read") == TOTALS["cache_read"]
    assert counted("prompt_details.cache_write") == TOTALS["cache_write"]

    [root] = [span for span in spans if span["parent_id"] == PARENT]
    results = [each["attributes"] for each in root["events"] if each["name"].startswith("gen_ai.")]
    labels = {r["gen_ai.evaluation.name"]: r["gen_ai.evaluation.score.label"] for r in results}
    assert labels["refusal-not-retried"] == "fail"
