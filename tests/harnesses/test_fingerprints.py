"""Hooks without call ids are joined to logs by the fingerprint."""

import pytest

from wakeline import harnesses

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n+x\n*** End Patch\n"


@pytest.mark.parametrize(
    ("harness", "in_hook", "in_log"),
    [
        ("copilot-cli", ("Edit", PATCH), ("apply_patch", PATCH)),
        ("copilot-cli", ("Grep", {"pattern": "a"}), ("rg", {"pattern": "a"})),
        ("codex", ("Bash", {"command": "ls"}), ("exec_command", {"cmd": "ls", "workdir": "/"})),
        ("codex", ("Bash", {"command": "ls"}), ("shell", {"command": ["bash", "-lc", "ls"]})),
        ("codex", ("apply_patch", {"command": PATCH}), ("apply_patch", PATCH)),
        (
            "codex",
            ("collaborationspawn_agent", {"message": "a"}),
            ("spawn_agent", {"message": "a"}),
        ),
        (
            "mistral-vibe",
            ("read_file", {"file_path": "a", "offset": None, "limit": 2000}),
            ("file_system.read_file", {"path": "a"}),
        ),
        (
            "mistral-vibe",
            ("file_system.search_replace", {"old_string": "a", "new_string": "b"}),
            ("file_system.search_replace", {"content": [{"old_str": "a", "new_str": "b"}]}),
        ),
    ],
)
def test_a_call_is_the_same_in_a_hook_and_in_a_log(harness, in_hook, in_log):
    call = harnesses.load(harness, "tools").call
    other = call(in_hook[0], {"command": "another"})
    assert call(*in_hook)["fingerprint"] == call(*in_log)["fingerprint"] != other["fingerprint"]
    assert call(*in_hook)["kind"] == call(*in_log)["kind"] != "other"


@pytest.mark.parametrize("harness", ["copilot-cli", "codex"])
def test_a_patch_names_its_files(harness):
    assert harnesses.load(harness, "tools").call("apply_patch", PATCH)["paths"] == ["a.py", "b.py"]
