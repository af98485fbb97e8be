"""Wire harnesses up without disturbing their settings, undo that, and examine the result."""
