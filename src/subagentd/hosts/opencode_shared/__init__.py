"""What OpenCode 1 and OpenCode 2 have in common. It is no host, and only those two import it."""
