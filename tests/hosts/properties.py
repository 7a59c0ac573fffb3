"""What must hold for any bytes. The property tests and the fuzzer share it."""

import json

import msgspec

from subagentd.engine.safety.fix_vetting import objection_to_edit
from subagentd.hostkit.fixes import apply_fix
from tests.support.samples import all_samples

PARSERS = [parser for samples in all_samples().values() for parser in samples.parsers]


def check_result(parser, data):
    """It is read without an exception, a refusal has a reason, and the result is strict JSON."""
    parsed = parser(data)
    assert parsed.agent or parsed.diagnostics
    assert not (
        parsed.agent and any(one.severity == "error" and one.code != "cannot-start" for one in parsed.diagnostics)
    )
    wire = msgspec.json.encode([parsed.agent, parsed.prompt.text, parsed.name, parsed.diagnostics])
    assert json.loads(wire, parse_constant=ValueError) is not None
    for diagnostic in parsed.diagnostics:
        assert diagnostic.range is None or diagnostic.range.start <= diagnostic.range.end
    return parsed


def check_fixes(parser, data):
    """A fix changes the file, and one that is offered never gets it refused."""
    before = check_result(parser, data)
    for diagnostic in before.diagnostics:
        if diagnostic.fix:
            fixed = apply_fix(data, diagnostic)
            assert fixed != data
            after = check_result(parser, fixed)
            if not objection_to_edit(before.fix_subject, diagnostic, {parser: before}, (diagnostic.host,)):
                assert after.agent or not before.agent or before.is_bare
