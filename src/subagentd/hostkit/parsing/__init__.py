"""What is in an agent file: its keys and values, their faults, what it names, and what may be shown of it."""
