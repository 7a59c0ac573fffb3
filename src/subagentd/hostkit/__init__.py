"""What a host is written with. It names no host, and reaches the disk only through a `Reader`."""
