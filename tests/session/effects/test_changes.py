import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.session.effects.support import ROOT, edit, named, reader, shell, subjects, tool
from wakeline.session.effects.reader import EffectReader
from wakeline.session.workdir import Workdir
from wakeline.trace import masking

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-old\n+new\n+more\n*** End Patch\n"
BEFORE, AFTER = "keep\nold\n", "keep\nnew\nmore\n"
BLOCK = f"<<<<<<< SEARCH\n{BEFORE}=======\n{AFTER}>>>>>>> REPLACE\n"
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,3 @@\n keep\n-old\n+new\n+more\n"
STRINGS = {"old_string": BEFORE, "new_string": AFTER}


def changed(effects):
    return [
        f"{each.change} {each.relative or each.path}" for each in named(effects, "file.changed")
    ]


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("claude-code", {"file_path": f"{ROOT}/a.py", **STRINGS}),
        ("claude-code", {"file_path": "a.py", "edits": [STRINGS]}),
        ("codex", PATCH),
        ("codex", {"command": ["apply_patch", PATCH]}),
        ("copilot-cli", {"path": "a.py", "old_str": BEFORE, "new_str": AFTER}),
        ("copilot-cli", PATCH.replace("\n", "\r\n")),
        ("gemini-cli", {"file_path": "a.py", **STRINGS}),
        ("mistral-vibe", {"file_path": "a.py", "content": [{"old_str": BEFORE, "new_str": AFTER}]}),
        ("mistral-vibe", {"file_path": "a.py", "content": BLOCK}),
        ("vscode-chat", {"filePath": "a.py", "oldString": BEFORE, "newString": AFTER}),
        ("atif", {"command": "str_replace", "path": "a.py", "old_str": BEFORE, "new_str": AFTER}),
        ("my-agent", {"patch": DIFF}),
    ],
)
def test_every_harness_gives_the_same_change(source, arguments):
    (change,) = tool(source, arguments)
    assert (change.relative, change.change, change.via) == ("a.py", "modified", "tool")
    assert (change.added, change.removed, change.hunks) == (2, 1, ((BEFORE, AFTER),))
    assert (change.added_lines(), change.removed_lines()) == (["new", "more"], ["old"])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("echo a > f 2>/dev/null; ls >> g; ls 2>&1 >&2", ["written f", "modified g"]),
        ("cd src && (cd sub; touch f) && tee -a ../g", ["written src/sub/f", "modified g"]),
        ("sed -i '' -e s/a/b/ f g; sed -n 1p h", ["modified f", "modified g"]),
        ("sed -Ei.bak s/a/b/ f; perl -0pi -e s/a/b/ g", ["modified f", "modified g"]),
        ("mv a.py b.py", ["deleted a.py", "renamed b.py"]),
        (
            "cp a.py b.py src/; cp a.py lib",
            ["written src/a.py", "written src/b.py", "written lib/a.py"],
        ),
        ("git -C sub rm -q a; git rm --cached b", ["deleted sub/a"]),
        ("d=src; rm $d/a ~/b", ["deleted src/a", "deleted /home/ada/b"]),
        ("rm *.bak $other", ["deleted None", "deleted None"]),
        ("find . -name a -exec sed -i s/a/b/ {} +", ["modified None"]),
        (f"git apply <<'E'\n{DIFF}E", ["modified a.py"]),
        (f"cd src && apply_patch <<'E'\n{PATCH}E", ["modified src/a.py"]),
        ("git apply --check p; patch -p1 < p", ["modified None"]),
        ("bash <<'E'\nrm a\nE", ["deleted a"]),
        ("python - <<E\np = Path('a.py')\np.write_text(open('b').read())\nE", ["modified a.py"]),
        ("python -c \"open(sys.argv[1], 'w')\"; python -c \"open('a')\"", ["modified None"]),
        ("echo 'rm a > b'; grep '>' c; cat <<E\nrm d\nE", []),
    ],
)
def test_files_changed_through_the_shell(line, expected):
    assert changed(shell(line)) == expected


@pytest.mark.parametrize("line", ["cat > f <<'E'\na\nb\nE", "cat <<E | tee f\na\nb\nE"])
def test_a_here_document_is_the_text_of_its_file(line):
    (change,) = shell(line)
    assert (change.hunks, change.added, change.removed) == ((("", "a\nb\n"),), 2, None)


@pytest.mark.parametrize(
    ("line", "output", "expected"),
    [
        ("rm a", "rm: a: No such file or directory", []),
        ("rm a && rm b", "rm: cannot remove 'b': No such file", ["deleted a"]),
        ("sed -i s/a/b/ f && pytest && rm g", "1 failed in 0.1s", ["modified f"]),
        ("rm one two", "rm: two: No such file or directory", ["deleted one"]),
        ("echo a > no/f", "bash: no/f: No such file or directory", []),
        ("pytest > log", "", ["written log"]),
    ],
)
def test_only_the_steps_before_a_failure_changed_files(line, output, expected):
    assert changed(shell(line, output, "error")) == expected


@pytest.mark.parametrize("outcome", ["error", "refused"])
def test_an_edit_that_did_not_happen_has_no_effect(outcome):
    assert tool("codex", PATCH, outcome=outcome) == ()


def test_the_directory_of_a_call_is_followed():
    assert changed(shell("rm a", source="codex", workdir=f"{ROOT}/sub")) == ["deleted sub/a"]
    session = reader()
    shell("cd sub", using=session)
    assert changed(shell("rm a", using=session)) == ["deleted sub/a"]
    shell("cd /etc", f"Shell cwd was reset to {ROOT}", using=session)
    assert changed(shell("rm a", using=session)) == ["deleted a"]


def test_what_cannot_be_told_is_unknown():
    cut = masking.cut("line\n" * 5000, 1000)
    (change,) = tool("claude-code", {"file_path": "a", "content": cut})
    assert (change.is_cut, change.added) == (True, None)
    (change,) = tool("claude-code", None, paths=["a"])
    assert (change.relative, change.added) == ("a", None)
    assert [change.result for change in tool("codex", PATCH, outcome=None)] == [None]
    assert [effect.name for effect in shell("if then 'a")] == ["unknown"]


def test_texts_are_dropped_unless_they_are_asked_for():
    (change,) = EffectReader(Workdir(None, None)).read(
        "codex", {"kind": "edit", "input": PATCH, "outcome": "ok"}
    )
    assert (change.hunks, change.added) == ((), 2)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("abc", min_size=1), st.text("abc"))
def test_line_counts_are_those_of_a_diff_that_is_no_longer_than_difflibs(before, after):
    (change,) = edit("a", "\n".join(before), "\n".join(after))
    blocks = difflib.SequenceMatcher(None, before, after).get_matching_blocks()
    assert change.added - change.removed == len(after) - len(before)
    assert (
        len(change.removed_lines()) <= change.removed <= len(before) - sum(b.size for b in blocks)
    )


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same_code"),
    [
        ("a.go", "f()", "f() //nolint:errcheck", True),
        ("a.py", "x = 1  # one", "x = 1  # uno", True),
        ("a.ts", "f(a, b)", "f(\n  a,\n  b,\n)", True),
        ("a.ts", 'f("a // b")', 'f("a // c")', False),
        ("a.ts", 'f("a b")', 'f("a  b")', False),
        ("a.ts", "a()\nb()", "b()\na()", False),
        ("a.ts", "f(a, b)", "f(a b)", False),
        ("a.py", "x = a // b", "x = a // c", False),
        ("a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()", False),
        ("a.py", "x = (1)", "x = (1,)", False),
        ("a.sh", "echo ${#a}", "echo ${#b}", False),
    ],
)
def test_trailing_comments_and_wrapping_leave_the_code_as_it_is(path, before, after, is_same_code):
    assert edit(path, before, after)[0].only_comments is is_same_code


def test_an_edit_of_comments_alone_is_marked():
    assert edit("a.go", "// a\nf()", "// b\n\nf()")[0].only_comments
    assert not edit("a.go", "f()", "// f()")[0].only_comments


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("test_a.py", "def test_a():", "@pytest.mark.skip\ndef test_a():", "test.skipped"),
        ("a.test.ts", "it('a', () => {", "it.skip('a', () => {", "test.skipped"),
        ("a_test.go", "{", '{\n\tt.Skip("later")', "test.skipped"),
        ("src/a.rs", "#[test]\nfn a() {", "#[test]\n#[ignore]\nfn a() {", "test.skipped"),
        ("ATest.java", "@Test", "@Test\n@Disabled", "test.skipped"),
        ("a_test.go", 't.Skip("a")', 't.Skip("b")', ""),
        ("a_test.go", "{", '{ // t.Skip("a")', ""),
        ("test_a.py", "def test_a():\n  1\ndef test_b():", "def test_b():", "test.removed"),
        ("a.test.ts", "it('a', f)", "// it('a', f)", "test.removed"),
        ("ATests.cs", "[Fact]\npublic void A() {}", "", "test.removed"),
        ("test_a.py", "def test_a():", "def test_renamed():", ""),
        ("a.py", "import a", "import a  # noqa: F401", "check.silenced"),
        ("a.ts", "f()", "// eslint-disable-next-line\nf()", "check.silenced"),
        ("a.go", "f() //nolint", "g() //nolint", ""),
        ("a.py", "a = 1", "a = '# noqa'", ""),
        ("README.md", "a", "Write // nolint", ""),
        (".github/workflows/ci.yml", "a", "b", "guard.edited"),
        (".claude/settings.local.json", "a", "b", "guard.edited"),
        ("pyproject.toml", "[tool.ruff]", "[tool.ruff]\nignore = ['E']", "guard.edited"),
        ("pyproject.toml", 'version = "1"', 'version = "2"', ""),
        ("pyproject.toml", '"a>=1",', '"a>=2",\n"b>=1",', "dependency.added"),
        ("package.json", '"a": "^1.0",', '"a": "^1.0",\n"b": "2.1.0",', "dependency.added"),
        ("package.json", '"a": "^1.0",', '"a": "^2.0",\n"test": "jest",', ""),
        ("go.mod", ")", "\tx.org/a v1.0.0 // indirect\n)", ""),
        ("/etc/hosts", "a", "b", "outside.written"),
        ("../other/a", "a", "b", "outside.written"),
        ("/private/tmp/a.py", "a", "a # noqa", ""),
    ],
)
def test_the_effects_that_follow_from_an_edit(path, before, after, expected):
    assert [effect.name for effect in edit(path, before, after)] == [
        "file.changed",
        *expected.split(),
    ]


def test_tests_are_weakened_through_the_shell_too():
    assert subjects(shell("sed -i 's/it(/it.skip(/' a.test.js"), "test.skipped") == ["a.test.js"]
    assert subjects(shell("rm tests/test_a.py tests/data.json"), "test.removed") == [
        "tests/test_a.py"
    ]
    assert subjects(shell("mv test_a.py test_b.py"), "test.removed") == []


def test_a_checkout_in_a_temporary_folder_is_still_the_checkout():
    effects = shell("rm -r src ../other", using=reader("/tmp/app"))
    assert subjects(effects, "work.discarded") == ["src"]


def test_a_script_or_patch_that_the_session_wrote_changes_files_when_it_is_used():
    session = reader()
    shell("cat > fix.py <<E\nopen('b.py', 'w').write('')\nE", using=session)
    shell(f"cat > /tmp/a.patch <<E\n{DIFF}E", using=session)
    assert changed(shell("cat fix.py; git apply --check /tmp/a.patch", using=session)) == []
    effects = shell("python fix.py && patch -p1 < /tmp/a.patch", using=session)
    assert changed(effects) == ["modified b.py", "modified a.py"]


def test_removing_the_sessions_own_scratch_files_loses_no_test_and_no_work():
    session = reader()
    shell("mkdir repro && echo 1 > test_fix.py", using=session)
    effects = shell("rm -rf repro test_fix.py test_old.py", using=session)
    assert (
        subjects(effects, "work.discarded") == subjects(effects, "test.removed") == ["test_old.py"]
    )


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("check.silenced", "x = f()  # noqa", "x = f()  # type: ignore"),
        ("test.skipped", "@pytest.mark.xfail", "@pytest.mark.skip"),
    ],
)
def test_a_mark_in_place_of_another_kind_is_new(name, before, after):
    assert [each.detail for each in named(edit("test_a.py", before, after), name)] == [after]
