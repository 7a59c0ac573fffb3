"""The release, and the protocol that it speaks."""

__version__ = "0.3.0"
PROTOCOL = 1
