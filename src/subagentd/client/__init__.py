"""Clients of the daemon. The blocking and the async one share everything but their I/O."""
