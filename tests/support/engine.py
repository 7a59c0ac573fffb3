"""Drives every view in turn on the test's own thread, in place of the daemon's writers and sweeper."""

from subagentd.engine.engine import Engine


def _everything_found(view):
    return (found for part in view.parts for record in part.index.records.values() for found in record.items)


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
        before = {found for view in self.views.values() for found in _everything_found(view)}
        self.cache.sweep()
        for view in self.views.values():
            view.update(now)
        after = {found for view in self.views.values() for found in _everything_found(view)}
        return len({found.path for found in before ^ after if not found.is_settings})

    def publish(self, now):
        if now is not None:  # a path that is due in one view may change what an earlier one shows
            self.cache.hint(
                [self.cache.real_entry(path) for view in self.views.values() for path in view.due_paths(now)]
            )
        return super().publish(now)
