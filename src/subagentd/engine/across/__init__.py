"""Findings that no file shows by itself."""
