"""What a change does to a repository's agents, for `diff` and `check --since`."""
