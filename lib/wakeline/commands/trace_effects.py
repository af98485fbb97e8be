"""trace-effects(1)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from wakeline.commands import choices, selection_options
from wakeline.commands.command import Arguments
from wakeline.commands.session_table import SessionTable
from wakeline.io import output
from wakeline.reports.redaction import uncut_masker
from wakeline.session.effects.model import NAMES, Effect, Run
from wakeline.session.model import Session
from wakeline.trace.masking import mask_id

if TYPE_CHECKING:
    from wakeline.trace.telemetry import Patterns

USAGE = f"""List what a session did: tests, commits, pushes, discarded work and more.

Usage: trace-effects [options] [--effect NAME]... [--root DIR]... [--] [FILE...]

Options:
  --all               Every chosen session, not only the last.
  --effect NAME       Only this effect, such as git.push, or this group, such as git.
  --wide              Add the call, the sub-agent, and the counts of tests.
{selection_options.OPTIONS}{output.OPTIONS}"""

COLUMNS = "session:id? ts:time effect result:verdict subject:text detail:text"
WIDE = "call_id agent:id passed failed skipped"
_GROUPS = [name.partition(".")[0] for name in NAMES]
_LONGEST_CELL = 500


class TraceEffects(SessionTable):
    name = "trace-effects"
    usage = USAGE

    def __init__(self, arguments: Arguments) -> None:
        self.wanted = choices.chosen(arguments, "--effect", dict.fromkeys((*NAMES, *_GROUPS)))
        super().__init__(arguments)

    def run(self) -> int:
        wanted = {*(self.wanted or NAMES)}
        names = {name for name in NAMES if name in wanted or name.partition(".")[0] in wanted}
        rows = self.results(partial(_rows, names, self.selection.own_secrets()))
        write = partial(self.printer.rows, COLUMNS.split(), wide=WIDE.split())
        return self.show(rows, write, "such effect" if self.wanted else "effect")


def _rows(
    names: set[str], own_secrets: Patterns, session: Session
) -> Iterator[tuple[output.Cell, ...]]:
    masker, session_id = uncut_masker(own_secrets), mask_id(session.id)

    def shown(text: str) -> str | None:
        masked = masker.text(text, is_command=True)
        return (
            masked if len(masked) < _LONGEST_CELL else output.excerpt(masked, _LONGEST_CELL)
        ) or None

    for call, effect in session.effects(Effect):
        if effect.name in names:
            counts = (
                [None, None, None]
                if not isinstance(effect, Run)
                else [effect.passed, effect.failed, effect.skipped]
            )
            yield (
                *(session_id, call.started or call.ended, effect.name, effect.result),
                *(shown(effect.subject), shown(effect.detail)),
                *(call.id and mask_id(call.id), call.agent and mask_id(call.agent), *counts),
            )


main = TraceEffects.main
