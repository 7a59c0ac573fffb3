"""What must hold for any bytes. The property tests and the fuzzer share it."""

import json

import msgspec

from subagentd.engine.fix_vetting import objection_to_edit
from subagentd.hostkit.fixes import apply_fix
from subagentd.hosts import claude, codex, deepagents, vtcode

RULES = [
    vtcode.rules.markdown,
    vtcode.rules.plugin,
    vtcode.rules.toml,
    claude.rules.markdown,
    claude.rules.plugin,
    codex.roles.scanned,
    codex.roles.declared,
    deepagents.HOST.parser,
]


def check_reading(rules, data):
    """It is read without an exception, a refusal has a reason, and the result is strict JSON."""
    reading = rules(data)
    assert reading.agent or reading.diagnostics
    assert not (reading.agent and any(one.severity == "error" for one in reading.diagnostics))
    wire = msgspec.json.encode([reading.agent, reading.prompt.text, reading.name, reading.diagnostics])
    assert json.loads(wire, parse_constant=ValueError) is not None
    for diagnostic in reading.diagnostics:
        assert diagnostic.range is None or diagnostic.range.start <= diagnostic.range.end
    return reading


def check_fixes(rules, data):
    """A fix changes the file, and one that is offered never gets it refused."""
    before = check_reading(rules, data)
    for diagnostic in before.diagnostics:
        if diagnostic.fix:
            fixed = apply_fix(data, diagnostic)
            assert fixed != data
            after = check_reading(rules, fixed)
            if not objection_to_edit(before.fix_subject, diagnostic, rules, (), (diagnostic.host,)):
                assert after.agent or not before.agent
