"""A file is secret while a settings path leads to it, whatever the settings in it come to."""

from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from tests.support.engine import SteppedEngine
from tests.support.scratch import CLAUDE, agent


def test_repointing_a_settings_link_changes_which_prompt_is_withheld(scratch):
    files = {name: scratch.write(f"{CLAUDE}/{name}.md", agent(name, body="Secret")) for name in "ab"}
    engine = SteppedEngine(DaemonOptions(system_root=str(scratch / "system")))
    spec = ViewSpec(host="claude", workspace=str(scratch.workspace), env=(("HOME", str(scratch.home)),))
    for linked, other in ("ab", "ba"):
        scratch.link("ws/.claude/settings.json", files[linked])
        view = engine.open(spec)
        engine.sweep(None)
        engine.publish(None)
        prompts = {name: view.snapshot.names.get(name)[0].prompt.text for name in files}
        assert prompts == {linked: "", other: "Secret"}
