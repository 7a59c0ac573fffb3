"""The release, and the protocol that it speaks."""

__version__ = "0.1.0"
PROTOCOL = 1
