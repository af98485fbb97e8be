"""One module per command: its usage, what it needs, and its work."""

import gc
import sys

# Imports and events leave next to no cycles, so the default's frequent collections find nothing.
gc.set_threshold(100_000)


def _unless_interrupted(kind: type[BaseException], error: BaseException, _: object) -> None:
    """Imports take much of a short run, and a Ctrl-C among them comes before any handler."""
    if kind is not KeyboardInterrupt:
        sys.__excepthook__(kind, error, error.__traceback__)


sys.excepthook = _unless_interrupted
