"""Run scenarios against an agent."""
