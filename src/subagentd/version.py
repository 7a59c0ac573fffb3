"""The release, and the protocol that it speaks."""

__version__ = "0.2.0"
PROTOCOL = 1
