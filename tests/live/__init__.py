"""Tests that drive the real agent CLIs against a scripted model on loopback.

`tests/live/install` fetches the CLIs, and `tests/live/run` starts pytest without a network.
"""
