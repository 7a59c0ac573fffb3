"""The language server: an ordinary client of the daemon, with no parser or ranking of its own."""
