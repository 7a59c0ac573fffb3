"""What may be shown of a file, and what a fix may do to it."""
