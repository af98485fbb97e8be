"""Wakeline's own format, as an input: the store, and any trace that is given as a file."""

NAME = "trace"
