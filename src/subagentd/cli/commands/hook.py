"""`check`, as pre-commit calls it: the user's `args`, then the files, with nothing between them.

A `--` in the hook's entry would turn those `args` into paths, and one in its default `args` is lost when they are set.
"""

import os

import click

from subagentd.cli.commands.checking import check


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A file is passed once, and last, so an earlier word like it is a flag.
        files = {word: at for at, word in enumerate(args) if word.startswith("-") and os.path.lexists(word)}
        return super().parse_args(ctx, [f"./{word}" if files.get(word) == at else word for at, word in enumerate(args)])


pre_commit = _Hook("pre-commit", callback=check.callback, params=check.params, hidden=True)
