"""A project: its root, its `.subagentd.toml`, and its packages, plugins and collections."""
