"""The result of each method, from a view or a snapshot. The daemon and the one-shot scan share all of it."""
