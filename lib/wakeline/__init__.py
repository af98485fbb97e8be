"""What a coding agent did in a checkout. Every hook call imports this file: keep it empty."""

__version__ = "0.1.0"
