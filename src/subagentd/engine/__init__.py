"""From the disk to immutable snapshots. Blocking and single-threaded: the caller supplies the thread and the clock."""
