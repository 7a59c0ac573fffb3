"""Run commands in this process, which is fast enough for a property test."""

from contextlib import chdir

from click.testing import CliRunner

from subagentd.cli import subagentd


def run(scratch, *words):
    """Both output streams together."""
    with chdir(scratch.workspace):
        done = CliRunner().invoke(subagentd, words, env=scratch.env, catch_exceptions=False)
    return done.stdout + done.stderr
