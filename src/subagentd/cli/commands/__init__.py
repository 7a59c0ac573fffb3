"""The flags of each command, and the requests that it makes."""
