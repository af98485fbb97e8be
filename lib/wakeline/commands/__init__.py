"""One module per command: its usage, what it needs, and its work."""
