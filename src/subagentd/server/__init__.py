"""The daemon's async side: the single writer, the feeds that it publishes to, and the socket."""
