"""The daemon's async side: a writer for each view, the subscriptions that they publish to, and the socket."""
