"""`sources` and `fields`: where a view's hosts look, and who reads a given path."""

import os

from subagentd.answers.params import absolute
from subagentd.engine.host_scan import Outlook
from subagentd.engine.source_scan import Tree
from subagentd.engine.view import View
from subagentd.hostkit import misplaced
from subagentd.model import encodable
from subagentd.protocol.messages import FieldsParams, FileKeys, HostSources, Searched, Sources


def sources(view: View) -> Sources:
    in_use = view.ledger.in_use
    return Sources({one.host.name: HostSources(one.host.name in in_use, searched(one)) for one in view.outlooks})


def searched(outlook: Outlook) -> list[Searched]:
    """Best first."""
    trees = sorted(outlook.trees.values(), key=lambda tree: (tree.source.rank, tree.source.order))
    return [
        Searched(encodable(tree.root), tree.source.scope, tree.lease.look(tree.root).kind not in ("absent", "broken"))
        for tree in trees
        if not tree.source.overlooked
    ]


def spellings(view: View, path: str) -> list[str]:
    """The paths under which the view knows a file. An editor may have opened it through a link, or its target."""
    trees = _trees(view)
    if path in view.ledger.sheets or any(tree.covers(path) for tree in trees):
        return [path]
    real = os.path.realpath(path)
    known = {found.path for sheet in view.ledger.sheets.values() for found in sheet.founds if found.real_path == real}
    for tree in trees:
        root = tree.lease.look(tree.root)
        if root.kind == "folder" and real.startswith(root.real + "/"):
            known.add(tree.root + real.removeprefix(root.real))
    return sorted(filter(None, known)) or [path]


def fields(view: View, params: FieldsParams) -> FileKeys:
    paths = spellings(view, absolute("path", params.path))
    readers = [
        tree
        for tree in _trees(view)
        for path in paths
        if tree.covers(path) and misplaced.classify(tree.source, path, ()) is True
    ]
    if not readers:
        return FileKeys(None, ())
    owner = min(readers, key=lambda tree: tree.source.origin != tree.source.host).host
    return FileKeys(owner.name, owner.keys.keys)


def _trees(view: View) -> list[Tree]:
    return [tree for outlook in view.outlooks for tree in outlook.trees.values()]
