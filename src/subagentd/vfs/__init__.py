"""A cache of the file system that reports what changed. It knows paths and bytes, and nothing of agents."""
