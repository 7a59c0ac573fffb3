"""How often the watcher hands over what it has gathered."""

import math
import threading
import time
from contextlib import suppress

BUSY_STEP = 0.002
IDLE_STEP = 0.1
BUSY_SECONDS = 30


class Pace:
    """The stop event that `RustNotify.watch` polls. With a step of 0 its `is_set` sets the pace, by sleeping.

    `watch` polls, and then returns once two polls in a row have seen the same number of changes. So only every
    second poll sleeps: the one between them confirms at once what the sleep has gathered.
    """

    def __init__(self) -> None:
        self.stop_at = math.inf
        self._busy_until = time.monotonic() + BUSY_SECONDS
        # Released to end a sleep. Waiting on an Event costs more, and this wait is most of an idle daemon's work.
        self._asleep = threading.Lock()
        self._asleep.acquire()
        self._sleeps = False

    @property
    def step(self) -> float:
        return BUSY_STEP if time.monotonic() < self._busy_until else IDLE_STEP

    def hurry(self) -> None:
        was_idle = self.step == IDLE_STEP
        self._busy_until = time.monotonic() + BUSY_SECONDS
        if was_idle:
            self.poll_now()

    def poll_now(self) -> None:
        with suppress(RuntimeError):  # asked for already
            self._asleep.release()

    def stop(self, at: float) -> None:
        if at < self.stop_at:
            self.stop_at = at
            self.poll_now()

    def is_set(self) -> bool:
        self._sleeps = not self._sleeps
        if self._sleeps:
            self._asleep.acquire(timeout=max(0, min(self.step, self.stop_at - time.monotonic())))
        return time.monotonic() >= self.stop_at
