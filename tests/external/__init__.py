"""Opt-in tests against other projects' programs: `tests/external/install`, then `-m external`."""
