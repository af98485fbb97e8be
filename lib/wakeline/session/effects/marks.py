"""`test.skipped`, `test.removed` and `check.silenced`: what an edit adds to code or takes away."""

# One row of a table is one line, however long.
# ruff: noqa: E501

from __future__ import annotations

import difflib
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from wakeline.base.signs import Signs
from wakeline.harnesses.edits import Hunk
from wakeline.session.effects.model import Effect, FileChange, new_lines
from wakeline.trace import masking

_LONGEST_DETAIL, _LONGEST_LINE, _MOST_RENAMED = 120, 1000, 32
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc", ".json", ".jsonl", ".log", ".patch", ".diff")
_TEST_FILE = (
    r"(?:^|/)(?:tests?|specs?|__tests__|e2e)/|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$"
    r"|[._-](?:test|spec|cy)\.\w+$|(?:Tests?|Spec|IT)\.\w+$|\.bats$|[a-z.]Tests?/|(?:^|/)Tests/"
)
# A file in a test folder may be a helper or data. These names are tests for certain.
_NAMED_AS_TEST = (
    r"(?:^|/)test_[^/]*\.(?:py|rb|c|cpp|sh)$|[._-](?:test|spec|cy)\.\w+$|Tests?\.\w+$|\.bats$"
    r"|(?:^|/)(?:tests?|specs?|__tests__)$"
)

# Each mark is a part of it that is quick to look for, and its pattern.
_SKIP_MARKS = (
    ("skip", r"@(?:pytest\.mark\.|unittest\.)?skip(?:if|If|Unless)?\b|pytest\.(?:mark\.skip(?:if)?\b|skip\()"),
    ("skip", r"^[ \t]*@(?:module)?tag :?skip\b|, :skip(?:,| do\b)"),
    ("skip", r"\b(?:it|test|describe|context|suite|this)(?:\.\w+)?\.skip(?:If)?\b|\.skipTest\("),
    ("skip", r"^[ \t]*skip(?:$|\(?\s*[\"'])|(?:&&|\|\||then) skip\b|[{,] *skip: *(?:true|[\"'])|->skip\("),
    ("xfail", r"pytest\.(?:mark\.)?xfail\b"),
    ("expectedFailure", r"@(?:unittest\.)?expectedFailure"),
    ("Skip", r"\b(?:t|b|tb|T\(\))\.Skip(?:f|Now)?\(|\bSkip *= *\"|markTestSkipped\(|XCTSkip|SkipTest\b"),
    ("xit", r"^[ \t]*xit[ (]"),
    ("xtest", r"^[ \t]*xtest\("),
    ("xdescribe", r"^[ \t]*xdescribe[ (]"),
    ("xcontext", r"^[ \t]*xcontext[ (]"),
    ("xscenario", r"^[ \t]*xscenario[ (]"),
    ("fixme", r"\btest\.fixme\("),
    ("todo", r"\b(?:it|test|describe)\.todo\("),
    ("markTestIncomplete", r"markTestIncomplete\("),
    ("pending", r"^[ \t]*pending(?:$|\(?\s*[\"'])"),
    ("ignore", r"^[ \t]*#\[ignore\b|^//go:build ignore"),
    ("Ignore", r"^[ \t]*(?:(?:@Test )?@Ignore\b|\[(?:\w+, *)?Ignore\b)|Assert\.Ignore\("),
    ("Disabled", r"^[ \t]*(?:@Test )?@Disabled"),
)  # fmt: skip
_SILENCERS = (
    ("nolint", r"// ?nolint\b"),
    ("NOLINT", r"// ?NOLINT"),
    ("nosec", r"# ?nosec\b"),
    ("noqa", r"# ?(?:\w+: ?)?noqa\b"),
    ("no cover", r"# ?pragma: no cover"),
    ("nocheck", r"// ?@ts-nocheck"),
    ("@ts-", r"(?://|/\*) ?@ts-(?:ignore|expect-error)"),
    ("ignore", r"# ?(?:type|pyright|ty|mypy|pyrefly): ?ignore|(?://|/\*|<!--) ?(?:biome|deno-lint|svelte)-ignore"),
    ("ignore", r"//lint:(?:file-)?ignore|@phpstan-ignore|phpcs:ignore|// ignore(?:_for_file)?: |/\* ?(?:istanbul|c8|v8) ignore"),
    ("disable", r"(?://|/\*|<!--) ?(?:eslint|oxlint|stylelint|tslint)[-:]disable|# ?(?:pylint: ?|rubocop:|shellcheck )disable"),
    ("disable", r"#pragma warning disable|swiftlint:disable|phpcs:disable"),
    ("allow(", r"#!?\[allow\("),
    ("expect(clippy", r"#!?\[expect\(clippy"),
    ("Suppress", r"@(?:file:)?Suppress(?:Warnings|Lint|FBWarnings)?\(|\[SuppressMessage\("),
    ("suppress", r"@psalm-suppress\b"),
    ("rubocop:todo", r"# ?rubocop:todo\b"),
    ("NOSONAR", r"(?://|#) ?NOSONAR"),
    ("nosemgrep", r"(?://|#) ?nosemgrep"),
)  # fmt: skip
_SKIP_SIGNS, _SILENCER_SIGNS = Signs(*dict(_SKIP_MARKS)), Signs(*dict(_SILENCERS))
# The definition of a test, by the extensions of its language. A group is the test's name.
_QUOTED = r"""(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`)"""
_ATTRIBUTED = r"[^\n]*\n(?:\s*[@#\[][^\n]*\n){0,8}[^\n(]{0,120}?\b(\w+)\s*\("
_TESTS = {
    ".py": r"(?:async )?def (test\w*)\(",
    ".go": r"func (?:\(\w+ \*?\w+\) )?((?:Test|Fuzz)(?!Main\b)\w*)\(",
    ".js .jsx .mjs .cjs .ts .tsx .mts": rf"(?:Deno\.)?x?(?:it|test)(?:\.(?!describe|step)\w+)*\(\s*{_QUOTED}",
    ".rs": rf"#\[(?:\w+::)?(?:rs)?test\b{_ATTRIBUTED}",
    ".java": rf"@(?:Parameterized)?Test\b{_ATTRIBUTED}",
    ".kt": r"@(?:Parameterized)?Test\b\s*(?:@[^\n]*\n\s*){0,8}fun (?:`([^`\n]+)`|(\w+))",
    ".cs": rf"\[(?:Fact|Theory|Test|TestMethod)\b{_ATTRIBUTED}",
    ".rb .exs": rf"def (test_\w+)|x?(?:it|test|specify|scenario)[ (]{_QUOTED}",
    ".php": rf"(?:public )?function (test\w+)|(?:it|test)\({_QUOTED}|(?:#\[Test\]|/\*\* @test \*/){_ATTRIBUTED}",
    ".swift": r"func (test\w+)",
    ".bats": rf"@test {_QUOTED}",
}  # fmt: skip
_TEST_PATTERNS = {each: pattern for listed, pattern in _TESTS.items() for each in listed.split()}


def added_marks(change: FileChange, hunks: Sequence[Hunk]) -> Iterator[Effect]:
    """Skip marks and silencers. In a file that was written whole, they may have been there."""
    path = change.subject
    if not hunks or change.area == "temporary" or path.endswith(_PROSE):
        return
    before, after = _joined(hunks)
    result = None if change.change == "written" else change.result
    if _is_test_file(path) or path.endswith(".rs"):
        for line in _marked_lines(_SKIP_MARKS, _SKIP_SIGNS, before, after, in_comments=False):
            yield Effect("test.skipped", result, path, line)
    for line in _marked_lines(_SILENCERS, _SILENCER_SIGNS, before, after, in_comments=True):
        yield Effect("check.silenced", result, path, line)


class TestRemovals:
    """Finds the tests that a session takes away. One that it renames or moves is still there."""

    def __init__(self) -> None:
        self._added: dict[str, str] = {}
        """The file to which each test was last added."""
        self._removed: dict[str, list[Effect]] = {}
        self.undone: list[Effect] = []
        """The `test.removed` effects whose test a later call added again."""

    def of_call(self, changes: Sequence[FileChange]) -> Iterator[Effect]:
        new: list[str] = []
        gone: list[tuple[FileChange, str]] = []
        for change in changes:
            path = change.subject
            if change.area == "temporary":
                continue
            if change.change == "deleted":
                gone += [(change, "")] if re.search(_NAMED_AS_TEST, path) else []
            elif _is_test_file(path) or path.endswith(".rs"):
                before, after = _test_names(change)
                gone += [(change, name) for name in (before - after).elements()]
                for name in (after - before).elements():
                    new.append(name)
                    self._added[name] = path
                    self.undone += self._removed.pop(name, ())
        for change, name in _without_renamed(gone, new):
            if self._added.get(name, change.subject) == change.subject:
                effect = Effect("test.removed", change.result, change.subject, name or "deleted")
                self._removed.setdefault(name, []).append(effect)
                yield effect


def _without_renamed(
    gone: list[tuple[FileChange, str]], new: list[str]
) -> list[tuple[FileChange, str]]:
    """Each new test accounts for the removed test whose name is most like its own."""
    if not (gone and new):
        return gone
    kept = set(new)
    named = [each for each in gone if each[1] and each[1] not in kept]
    renamed = set(new) - {name for _, name in gone}
    if len(named) > _MOST_RENAMED or len(renamed) >= len(named):
        named = named[len(renamed) :]
    else:
        for name in sorted(renamed):
            likeness = [difflib.SequenceMatcher(None, name, old).ratio() for _, old in named]
            del named[likeness.index(max(likeness))]
    return [each for each in gone if not each[1]] + named


@lru_cache(maxsize=1024)
def _is_test_file(path: str) -> bool:
    return re.search(_TEST_FILE, path) is not None


def _joined(hunks: Sequence[Hunk]) -> tuple[str, str]:
    return "\n".join([hunk.before for hunk in hunks]), "\n".join([hunk.after for hunk in hunks])


def _test_names(change: FileChange) -> tuple[Counter[str], Counter[str]]:
    """The tests that the texts before and after the change define."""
    pattern = _TEST_PATTERNS.get(posixpath.splitext(change.subject)[1])

    def names(text: str) -> Counter[str]:
        matches = re.finditer(rf"(?m)^[ \t]*(?:{pattern})", text) if pattern else ()
        return Counter(next(filter(None, match.groups()))[:_LONGEST_DETAIL] for match in matches)

    before, after = _joined(change.hunks)
    # A test that seems to be gone may be in the part of the new text that was cut out.
    return names("" if change.is_cut else before), names(after)


def _marked_lines(
    marks: Sequence[tuple[str, str]], signs: Signs, before: str, after: str, *, in_comments: bool
) -> list[str]:
    """The new lines with a mark, as far as there are more marks of their kinds than before."""
    present = [(sign, each) for sign, each in marks if sign in after] if signs.any_in(after) else []

    def marked(text: str) -> list[str]:
        return [
            line.strip()
            for line in signs.lines_in(text)
            if any(sign in line and _has_mark(each, line, in_comments) for sign, each in present)
        ]

    if not (present and (new := marked(after))):
        return []
    old = marked(before)
    added = new_lines("\n".join(old), "\n".join(new))[: max(len(new) - len(old), 0)]
    return [line if len(line) <= _LONGEST_DETAIL else _last_words(line) for line in added]


def _last_words(line: str) -> str:
    """The name that shows a value to be a secret may be in the part that is cut."""
    return masking.mask(line)[-_LONGEST_DETAIL - 1 :].partition(" ")[2] or "..."


def _has_mark(pattern: str, line: str, in_comments: bool) -> bool:
    """A mark inside a string is only data, and a skip mark inside a comment does nothing."""
    if not (match := re.search(pattern, line[:_LONGEST_LINE])):
        return False
    code = re.sub(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`""", "", line[: match.start()])
    is_quoted = '"' in code or "`" in code or re.search(r"(?<![\w&<])'", code)
    return not is_quoted and (in_comments or not re.search(r"//|#|^\s*\*", code))
