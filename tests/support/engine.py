"""Drives every view in turn on the test's own thread, in place of the daemon's writers and sweeper."""

from subagentd.engine.engine import Engine


class SteppedEngine(Engine):
    @property
    def deadline(self):
        """When `publish` should be called even if nothing else happens."""
        return min((view.deadline for view in self.views.values() if view.deadline is not None), default=None)

    def close(self, spec):
        if view := self.views.pop(spec, None):
            view.close()

    def sweep(self, now):
        """Check everything. Returns how many files had changed."""
        self.cache.sweep()
        return len({path for view in self.views.values() for path in view.update(now) if path})

    def publish(self, now):
        if now is not None:  # a path that is due in one view may change what an earlier one shows
            self.cache.hint(
                [self.cache.real_entry(path) for view in self.views.values() for path in view.due_paths(now)]
            )
        return super().publish(now)
