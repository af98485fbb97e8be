"""Scorecards as files: versioned JSON, and JUnit XML."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from wakeline import __version__, jsonl, private, store
from wakeline.output import harmless
from wakeline.scoring.rows import Scorecard

SCHEMA_VERSION = 1
_JUNIT_TAGS = {"fail": "failure", "skipped": "skipped", "invalid": "error"}
_JUNIT_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def document(card: Scorecard) -> dict[str, Any]:
    """The scorecard in plain types, with the total as its last row."""
    return {
        "schema_version": SCHEMA_VERSION,
        "wakeline_version": __version__,
        "session": card.session,
        "verdict": card.verdict,
        "rows": [
            row._asdict() | {"places": [place._asdict() for place in row.places]}
            for row in (*card.rows, card.total())
        ],
    }


def prepare_folder(checkout: str) -> str:
    """Make the folder of saved scorecards, before the sandbox is entered. Raises OSError."""
    folder = os.path.join(checkout, "reports", "evals")
    private.make_folder(os.path.dirname(folder), shared=True)
    private.make_folder(folder)
    private.overwrite(os.path.join(folder, ".gitignore"), b"*\n")
    return folder


def save(card: Scorecard, folder: str) -> None:
    """Whoever reads the file finds the earlier scorecard or this one, whole. Raises OSError."""
    path = os.path.join(folder, f"{store.folder_name(card.session)}.json")
    draft = os.path.join(folder, f".draft-{os.getpid()}")
    try:
        private.overwrite(draft, f"{jsonl.encode(document(card))}\n".encode())
        os.replace(draft, path)
    except OSError as error:
        if os.path.lexists(draft):
            os.remove(draft)
        raise OSError(error.errno, error.strerror, path) from None


def junit(cards: Iterable[Scorecard]) -> bytes:
    """A suite for each scorecard and a case for each row. The verdict `invalid` is an error."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    suites = Element("testsuites", name="wakeline")
    for card in cards:
        session = _fit_for_xml(card.session)
        suite = SubElement(suites, "testsuite", name=session)
        for row in card.rows:
            name, detail = _fit_for_xml(row.check), _fit_for_xml(row.detail)
            case = SubElement(suite, "testcase", classname=f"{session}.{row.layer}", name=name)
            if tag := _JUNIT_TAGS.get(row.verdict):
                SubElement(case, tag, message=detail).text = detail
            else:
                value = "" if row.value is None else f" ({row.value:.10g})"
                SubElement(case, "system-out").text = f"{row.verdict}{value}: {detail}"
    for group in (suites, *suites):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for count, tag in _JUNIT_COUNTS.items():
            group.set(count, str(len(group.findall(f".//{tag}"))))
    indent(suites)
    xml: bytes = tostring(suites, "utf-8", xml_declaration=True)
    return xml + b"\n"


def _fit_for_xml(text: str) -> str:
    return harmless(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
