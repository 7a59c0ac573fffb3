"""Bytes to data with positions. It knows no host's keys or habits, and no paths. Broken input is ordinary data."""
