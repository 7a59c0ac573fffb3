import gc
import os
import shutil
import signal
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from subagentd.catalog import HOST_VARIABLES
from tests.support.daemon import Daemon
from tests.support.forking import Process
from tests.support.scratch import ON_DISK, Scratch

# Seeded, so that a run is repeatable. HYPOTHESIS_PROFILE=deep explores afresh, and for longer.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("deep", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

# A shell starts a background job with SIGINT ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# FRESH_PROCESSES=1 executes the command every time, to tell whether a failure comes from forking.
Process.forks = sys.platform == "linux" and not os.environ.get("FRESH_PROCESSES")
gc.set_threshold(100_000)  # as the command does


def pytest_collection_finish():
    gc.freeze()  # or each full collection goes through every module and every test


@pytest.fixture
def scratch_parent():
    return ON_DISK


@pytest.fixture(autouse=True)
def scratch(monkeypatch, scratch_parent):
    """No test sees the real home folder, socket or system folders."""
    with Scratch(scratch_parent) as made:
        for name in (*HOST_VARIABLES, "XDG_CACHE_HOME", "XDG_STATE_HOME", "NOTIFY_SOCKET"):
            monkeypatch.delenv(name, raising=False)
        for name, value in made.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(made.workspace)
        yield made


@pytest.fixture
def start(scratch):
    with ExitStack() as running:
        yield lambda *flags, **options: running.enter_context(Daemon(scratch, *flags, **options))


@pytest.fixture
def program():
    """Find a program, or skip the test. Under REQUIRE_PROGRAMS, which CI sets, its absence is a failure."""

    def find(name):
        if found := shutil.which(name):
            return found
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not installed")
        return None

    return find
