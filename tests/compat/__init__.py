"""Runs the real tools beside subagentd. docs/compat.md says how."""
