"""One module per command: its usage, what it needs, and its work."""

import gc

# Imports and events leave next to no cycles, so the default's frequent collections find nothing.
gc.set_threshold(100_000)
