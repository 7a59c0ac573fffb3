"""Bytes to data with positions. Knows of no host, path or disk; broken input is ordinary data."""
