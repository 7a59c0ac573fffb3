"""YAML frontmatter: load it with positions, explain why it is invalid, and find valid text that misleads."""
