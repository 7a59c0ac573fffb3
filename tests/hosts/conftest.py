import pytest

import subagentd
from tests.support.scratch import IN_MEMORY


class Scan:
    """A cold scan, in the terms that tests ask about. Paths are relative to the scratch folder."""

    def __init__(self, scratch, listing):
        self._scratch = scratch
        self.listing = listing
        self.everything = {one.name: one for one in listing.effective}
        self.agents = {name: one for name, one in self.everything.items() if one.scope != "builtin"}
        self.winners = {name: scratch.relative(one.path) for name, one in self.agents.items()}
        self.losers = [scratch.relative(one.path) for one in listing.shadowed if one.scope != "builtin"]
        self.diagnostics = listing.diagnostics

    def codes(self, path=None):
        chosen = (one for one in self.diagnostics if path in (None, self._scratch.relative(one.path)))
        return sorted(one.code for one in chosen)

    def only(self, code):
        (diagnostic,) = (one for one in self.diagnostics if one.code == code)
        return diagnostic


@pytest.fixture
def scratch_parent():
    return IN_MEMORY


@pytest.fixture
def scan(scratch):
    def write_and_scan(host, files=None, **view):
        for path, content in (files or {}).items():
            scratch.write(path, content)
        view = {"workspace": scratch.workspace, **view}
        return Scan(scratch, subagentd.discover(host=host, prompts=True, **view))

    return write_and_scan
