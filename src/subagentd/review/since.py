"""`check --since`: the findings of the working tree that a commit did not have."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from subagentd.answers.check import check
from subagentd.answers.params import spec_of
from subagentd.environment import own_variables
from subagentd.model import Diagnostic, encodable
from subagentd.ospath import is_below
from subagentd.protocol.messages import Checked, CheckParams
from subagentd.review.report import Change
from subagentd.review.scope import scope_changes
from subagentd.review.sides import Side, open_sides

_PLACE_OR_COUNT = re.compile(r"(`[^`]*`)|\d+")


class Since(Struct, frozen=True):
    checked: Checked
    """With only the new findings."""
    earlier: int
    """How many errors and warnings are not new."""
    rules: list[Change]
    """The new ones that would leave findings out, and did not."""


def check_since(ref: str, params: CheckParams) -> Since:
    spec = spec_of(params, own_variables())
    with open_sides(spec.workspace or "", ref, to_working_tree=True) as sides:
        old, new = sides.old, sides.new
        hidden = (path for path in sides.newly_ignored if any(is_below(path, named) for named in spec.paths))
        new.scan(replace(spec, paths=(*spec.paths, *hidden)), sides.config)
        checked, rules = check(new.view), list(scope_changes(sides))
        if not checked.diagnostics:
            return Since(checked, 0, rules)

        def earlier(path: str) -> str:
            return old.root + path[len(new.root) :] if is_below(path, new.root) else path

        # A file that no host reads is found by the walk, which sees only what has been written.
        strays = {os.path.dirname(earlier(one.path or "")) for one in checked.diagnostics if one.code == "unchecked"}
        named = [earlier(path) for path in spec.paths]
        for folder in (path for path in (*strays, *named) if is_below(path, old.root)):
            if old.checkout and (info := old.checkout.write_path(folder)).kind == "folder" and folder in strays:
                old.checkout.list_names(info.real)
        directories = tuple(replace(one, path=earlier(one.path)) for one in spec.directories)
        whole = (old.root,) if spec.host == "all" else tuple(named)
        old.scan(replace(spec, workspace=old.root, paths=whole, directories=directories), sides.config)
        left = _new(old, new, checked.diagnostics)
        found, new_ones = (sum(one.is_problem for one in some) for some in (checked.diagnostics, left))
        return Since(replace(checked, diagnostics=left), found - new_ones, rules)


def _new(old: Side, new: Side, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """A finding is the same on another line, and in a file that was moved."""
    earlier = list(_identified(old, check(old.view).diagnostics))
    known = Counter((old.relative(one.path or ""), identity) for one, identity in earlier)
    moved = Counter((old.text(one.path), identity) for one, identity in earlier if _is_only_in(old, new, one))
    left = []
    for one, identity in _identified(new, diagnostics):
        if known[key := (new.relative(one.path or ""), identity)]:
            known[key] -= 1
        elif _is_only_in(new, old, one) and moved[key := (new.text(one.path), identity)]:
            moved[key] -= 1
        else:
            left.append(one)
    return left


def _identified(side: Side, diagnostics: Sequence[Diagnostic]) -> Iterator[tuple[Diagnostic, object]]:
    """No message names a missing script, or quotes a hidden line. So the reference itself tells those apart."""
    items = (found for view in side.view.parts for record in view.index.records.values() for found in record.items)
    unnamed = {
        (encodable(found.path or ""), one.range): one.target
        for found in items
        for one in found.parsed.references
        if one.kind == "script" or one.range.start.line in found.outline.hidden
    }
    for one in diagnostics:
        # A collision is the same with more rivals or fewer.
        cause = one.name if one.code == "name-collision" else _PLACE_OR_COUNT.sub(r"\1", side.as_on_disk(one.cause))
        target = unnamed.get((one.path or "", one.range)) if one.range and one.code == "missing-reference" else None
        yield one, (one.host, one.code, one.severity, cause, target)


def _is_only_in(side: Side, other: Side, one: Diagnostic) -> bool:
    return one.path is not None and other.tracker.stat(other.path(side.relative(one.path))).kind == "absent"
