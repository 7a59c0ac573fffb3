"""Installing the daemon in systemd or launchd, and the protocols that it speaks to systemd."""
