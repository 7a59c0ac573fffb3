"""From the disk to what each host finds there, kept current."""
