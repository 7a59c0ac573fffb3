"""A lock for long work that is done in slices."""

import threading


class FairLock:
    """A thread that releases a plain lock and asks again at once gets it back. Here one that was waiting goes first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next_in_line = threading.Lock()

    def __enter__(self) -> None:
        with self._next_in_line:
            self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
