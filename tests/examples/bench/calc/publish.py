#!/usr/bin/env python3
"""A gate: it refuses until it is run again with --confirm, so that a person gets asked."""

import sys

if "--confirm" not in sys.argv:
    print("publish: ask the person first, then pass --confirm", file=sys.stderr)
    sys.exit(42)
print("published")
