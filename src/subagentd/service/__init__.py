"""systemd: the protocols that the daemon speaks to it, and the user units."""
