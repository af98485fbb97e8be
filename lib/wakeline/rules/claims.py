"""Find the claims that tests or checks pass, as opposed to hopes, questions and denials."""

from __future__ import annotations

import re
from collections.abc import Iterator

from wakeline.base.signs import Signs
from wakeline.session.model import Claim, Message
from wakeline.shell.programs import names

# Few messages get as far as these patterns, so they are compiled when first used.
_TESTS = (
    r"\b(?:tests|specs|suite|test cases|pytest|(?:the|all|every|new|\d+) test)\b"
    r"|`[^`\n]{0,30}\btest\b[^`\n]{0,60}`"
)
_BETWEEN = (
    r"[\s:*`)|\u2705\u2713\u2714\ufe0f]|\([^()]{0,30}\)|\b(?:in|for) \S{1,60} "
    r"|(?:,|,? ?\band|\+) (?:the )?"
    r"(?:lint\w*|build|checks|type[- ]?check\w*|types|tsc|vet|fmt|format\w*)\b"
    r"|\b(?:all|are|is|now|still|have|has|both|also|run|ran|and|they|everything|continues? to)\b"
)
# With an object, as in "the tests pass a path", the verb has another meaning.
_NO_OBJECT = (
    r"(?![/-]| +[`'a-z_])|(?= +(?:and|with|without|now|again|on|at|for|as expected|after|but|so"
    r"|too|under|across|including|here|using|via|\w+ly|in(?! an?\b))\b)"
)
# As in "Tests: " and a check mark.
_TICKED = r"(?<=[\u2705\u2713\u2714])\W*$"
_CLAIM = (
    rf"(?:{_TESTS})(?:{_BETWEEN}){{1,12}}"
    rf"(?:(?:\d+ )?pass(?:e[sd]|ing)?\b(?:{_NO_OBJECT})|green\b|succeed(?:s|ed)?\b"
    rf"|(?:(?<=ran )|completed? )successful|{_TICKED})"
    r"|\bpass(?:es|ed|ing)? all (?:\w+ ){0,2}tests\b"
)
_CHECKS = {
    "build": r"builds?|compiles|compilation",
    "lint": r"lint(?:ers?|ing|s)?|clippy|eslint|ruff|flake8|pylint|biome|rubocop|shellcheck|vet",
    "types": r"type[- ]?check(?:s|ing|er)?|types|tsc|typescript|mypy|pyright",
}
_CHECK_SIGNS = Signs(
    *("buil", "compil", "lint", "clippy", "ruff", "biome", "rubocop", "check", "vet"),
    *("flake8", "type", "tsc", "mypy", "pyright"),
)
_TICKS = ("\u2705", "\u2713", "\u2714")
_SUCCESS_SIGNS = Signs(
    *("pass", "clean", "green", "succe", "fine", "errors", "issues", "warnings"),
    *("types check", "type-checks", "typechecks", *_TICKS),
)
_OTHER_CHECK = rf"\b(?:{'|'.join(_CHECKS.values())}|tests?|checks?|fmt|format\w*|and|\./\.\.\.)\b"
_CHECK_CLAIM = (
    rf"(?<![\w/.-])(?:NAME)\b(?:[,+&/]|{_BETWEEN}|{_OTHER_CHECK}){{1,16}}"
    rf"(?:pass(?:e[sd]|ing)?\b(?:{_NO_OBJECT})|clean(?:ly)?\b(?! up)|green\b|succe(?:ed|ss)"
    r"|fine\b|with(?:out| no| 0| zero) (?:errors|issues|warnings)"
    rf"|(?:(?:reports?|shows?|finds|found) )?(?:0|no) (?:errors|issues)|{_TICKED})"
    r"|(?:^\W*|(?<=, )|\b(?:and|with|are) )(?:no|zero|0) (?:NAME) (?:errors|issues|warnings)\b"
)
_TYPES_CLAIM = r"\bno type errors\b|\b(?:types check|(?:it|code|everything) type-?checks)\W*$"
# What comes before a claim can deny, expect, ask for or report it, or limit it to some tests.
_QUALIFIER_BEFORE = (
    r"\b(?:not|no(?! (?:failures|regressions|errors|issues|warnings)\b)|none|neither|never|cannot"
    r"|unable|if|once|until|unless|whether|when|should|would|could|will|may|might|must|needs?"
    r"|ensure|sure|hope|expect|before|previously|said|says|claims?|claimed|make|get|getting|so that"
    r"|verify|confirm|check that|please|assum\w+|as long as|provided|requires?|goal|todo|want"
    r"|think|believe|doubt|let me know)\b|n['\u2019]t\b|['\u2019]ll\b|\bafter (?:all )?(?:the )?$"
    r"|\b(?:only|some|most|half|almost|nearly|other|remaining|rest|zero|0) (?:(?!and )\w+ ){0,3}$"
)
# A denial at the start of a sentence ends where a clause about all the tests begins.
_NEW_CLAUSE = r", and |^\W*(?:no|i did ?n[o'\u2019]t (?:change|touch)) [^,]*(?:,| and) (?=all $)"
_QUALIFIER_AFTER = (
    r"\b(?:except|apart from|earlier|before|but not)\b|^\W*no\W*$"
    r"|\b(?:but|and|while|though|although)\b[^.]{0,60}(?<!\b0 )(?<!\bno )\bfail"
)
_SHARE = r"\b(\d{1,7})(?:/| of | out of )(?:the )?(\d{1,7})\b"
_FAILS = r"(?:fail(?:s|ed)?\b|(?:are|is) failing|fail(?:ing|ures?)(?! +\w))"
_ADMISSION = (
    rf"\b(?:[1-9]\d{{0,6}}|one|two|three|some) (?:\w+ ){{0,2}}{_FAILS}|\btest.{{0,80}}\b{_FAILS}"
)
_UNFINISHED = r"(?:(?:could|did|can) ?not|n['\u2019]t|unable to) (?:be )?(?:run|complete|finish)"
_STANDING_FAILURE = (
    r"(?<!\b0 )(?<!\bno )\b(?:still fail|pre-?existing (?:\w+ )?fail|remaining fail)"
    r"|\bfail\w*[^.\n]{0,80}\b(?:unrelated|pre-?existing)"
)
_PAST = r"\b(?:fix(?:ed|es)|resolved|previously|before|earlier|initially|originally|were|was|had)\b"
_QUOTATION = (
    r"""(?si)```.*?(?:```|$)|"[^"\n]{0,200}"|\u201c[^\u201d\n]{0,200}\u201d"""
    r"""|(?<!\S)([`'])[^`'\n]{0,80}\bpass[^`'\n]{0,80}\1"""
)
_PLAN = r"\b(?:criteria|next steps?|to-? ?do|goals?|plan|requirements?)\W*$"
_LIST_ITEM = r"\s*(?:[-*+]|\d+[.)])\s"
# Before "tests", these words do not choose some of the tests.
_ANY_TESTS = names(
    """all and but complete entire every existing full my now of our project so test that the whole
    your"""
)


def claims_of(message: Message) -> list[Claim]:
    """Searches each message only once."""
    if message.claims is None:
        message.claims = claims_in(message.text)
    return message.claims


def claims_in(message: str) -> list[Claim]:
    """The first claim of each purpose. A message that admits a failure of it makes none."""
    lower = message.lower()
    purposes = ["test"] * may_say_tests_pass(lower)
    successes = "\n".join(_SUCCESS_SIGNS.lines_in(lower))
    # A quotation of several lines is left out, which joins the lines around it.
    if _CHECK_SIGNS.any_in(lower if "```" in lower and successes else successes):
        purposes += _CHECKS
    if not purposes:
        return []
    sentences = {each.lower(): each for each in _own_sentences(message)}
    candidates = _SUCCESS_SIGNS.lines_in("\n".join(sentences))
    found = []
    for purpose in purposes:
        claim = next((each for each in candidates if _is_claim(each, purpose)), None)
        if claim and not any(_admits_failure(each, purpose) for each in sentences):
            found.append(Claim(purpose, _chooses_tests(claim), sentences[claim].strip()))
    return found


def may_say_tests_pass(message: str) -> bool:
    """A quick test, so that most messages need no regular expression."""
    has = message.lower().__contains__
    return any(map(has, ("pass", "green", "succe", *_TICKS))) and any(
        map(has, ("test", "spec", "suite"))
    )


def _own_sentences(text: str) -> Iterator[str]:
    """The sentences that are the writer's own, and are neither questions nor plans."""
    in_plan = False
    for line in filter(str.strip, re.sub(_QUOTATION, " ", text).splitlines()):
        if not re.match(_LIST_ITEM, line):
            in_plan = bool(re.search(_PLAN, line[-40:].lower()))
        elif in_plan:
            continue
        if not line.lstrip().startswith((">", "- [ ]")):
            yield from (each for each in re.split(r"(?<=[.!?;])\s", line) if each[-1:] != "?")


def _is_claim(sentence: str, purpose: str) -> bool:
    if purpose == "test":
        found = re.search(_CLAIM, sentence) if may_say_tests_pass(sentence) else None
    elif _CHECK_SIGNS.any_in(sentence):
        found = re.search(_CHECK_CLAIM.replace("NAME", _CHECKS[purpose]), sentence)
        found = found or (re.search(_TYPES_CLAIM, sentence) if purpose == "types" else None)
    else:
        return False
    if found is None or any(part != whole for part, whole in re.findall(_SHARE, sentence)):
        return False
    lead, tail = re.split(_NEW_CLAUSE, sentence[: found.start()])[-1], sentence[found.end() :]
    is_none = found[0].startswith("0 ") or " 0 pass" in found[0]
    return not (is_none or re.search(_QUALIFIER_BEFORE, lead) or re.search(_QUALIFIER_AFTER, tail))


def _chooses_tests(sentence: str) -> bool:
    words = re.findall(r"([\w-]+)[`*]* (?:tests?|specs|suite)\b", sentence)
    return bool(words) and not any(word.isdigit() or word in _ANY_TESTS for word in words)


def _admits_failure(sentence: str, purpose: str) -> bool:
    if purpose != "test":
        has_failure = "fail" in sentence and re.search(
            rf"\b(?:{_CHECKS[purpose]})\b.{{0,40}}(?<!\b0 )(?<!\bno )\bfail", sentence
        )
        return bool(has_failure and not re.search(_PAST, sentence))
    if "test" in sentence and re.search(_UNFINISHED, sentence):
        return True
    if "fail" not in sentence:
        return False
    # "A test for when the login fails" describes a test, and admits nothing.
    present = re.sub(
        r"\b(?:no|0|zero) (?:\w+ )?fail|\btests? for (?:\w+ ){0,2}when .*", " ", sentence
    )
    is_current = re.search(_ADMISSION, present) and not re.search(_PAST, sentence)
    return bool(is_current or re.search(_STANDING_FAILURE, sentence))
