"""Fuzz the frontmatter splitter, the repairs and the fixes: `pip install atheris; python -m tests.hosts.fuzz SEEDS`."""

import sys

import atheris

with atheris.instrument_imports(include=["subagentd"]):
    from tests.hosts.properties import PARSERS, check_fixes


def try_one(data):
    for parser in PARSERS:
        check_fixes(parser, data)


atheris.Setup(sys.argv, try_one)
atheris.Fuzz()
