"""Hooks without call ids are joined to logs by the fingerprint."""

import tracemalloc
from hashlib import blake2b

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeline import harnesses
from wakeline.harnesses.calls import fingerprint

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


TEXTS = st.text(
    st.sampled_from("a'\"\\\n\0\x7f\xe9\u20ac\ud800\U0001f600") | st.characters(), max_size=6
)


@given(TEXTS, TEXTS, st.sampled_from([1, 300, 30_000]))
def test_stored_fingerprints_stay_valid_for_texts_of_any_length(one, other, times):
    long = one * times + other
    spelt = ascii(("Edit", (("edits", [(("new", long), ("old", one * times))]), ("path", other))))
    arguments = {"path": other, "edits": [{"old": one * times, "new": long}]}
    assert fingerprint("Edit", arguments) == blake2b(spelt.encode(), digest_size=8).hexdigest()


def test_a_huge_text_is_not_copied_for_its_fingerprint():
    content = "line\n" * 1_000_000
    tracemalloc.start()
    try:
        fingerprint("Write", {"content": content})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(content) / 10
