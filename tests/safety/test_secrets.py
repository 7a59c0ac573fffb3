"""No output quotes a host's settings, or a file that only poses as an agent."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subagentd.catalog import HOST_NAMES
from subagentd.local import Local
from tests.safety.commands import run
from tests.support.samples import SECRET, all_samples
from tests.support.scratch import CLAUDE, CODEX, IN_MEMORY, USER, Scratch, agent

SAMPLES = all_samples()
SETTINGS = [(host, path) for host, samples in SAMPLES.items() for path in samples.settings]
COMMANDS = (
    "check --verbose",
    "check --json",
    "check --diff",
    "check --format sarif",
    "list --json --prompts",
    "explain a",
)

damage = st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(["", *",\"'{}[]=:\n\\#\0", "//", "1"]))


def populate(scratch, host):
    samples = SAMPLES[host]
    for path, texts in (samples.agents | samples.settings).items():
        scratch.write(path, texts[0])


def everything_said(scratch, *flags):
    return "".join(run(scratch, *command.split(), *flags) for command in COMMANDS)


def test_every_host_has_samples_and_every_settings_file_is_read(scratch):
    assert sorted(SAMPLES) == sorted(HOST_NAMES)
    for host, samples in SAMPLES.items():
        with Scratch(IN_MEMORY) as own:
            populate(own, host)
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("SUBAGENTD_SYSTEM_ROOT", own.env["SUBAGENTD_SYSTEM_ROOT"])
                read = Local().sources(host=host, workspace=own.workspace, env=own.env).hosts[host].settings
            assert set(samples.settings) <= set(map(own.relative, read))


@pytest.mark.parametrize(("host", "path"), SETTINGS)
@settings(max_examples=max(settings().max_examples // 20, 8))
@given(st.lists(damage, min_size=1, max_size=2))
def test_a_broken_settings_file_is_never_quoted(host, path, damages):
    with Scratch(IN_MEMORY) as scratch:
        populate(scratch, host)
        text = (scratch / path).read_text()
        for where, length, insertion in damages:
            at = int(where * len(text))
            text = text[:at] + insertion + text[at + length :]
        scratch.write(path, text)
        assert SECRET not in everything_said(scratch, "--host", host)


@pytest.mark.parametrize("host", SAMPLES)
@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("home/.git-credentials", f"https://me:{SECRET}@example.invalid\n"),
        ("ws/.env", f"name={SECRET}\n"),
        ("ws/.git/config", f'name = "{SECRET}"\n{SECRET} = 1\n'),
        ("home/secrets.yaml", f"---\nname: {SECRET}: x\nmode: {SECRET}\n"),
    ],
    ids=["credentials", "env", "git-config", "yaml"],
)
def test_a_file_in_disguise_is_not_quoted(scratch, host, target, text):
    scratch.link(next(path for path in SAMPLES[host].agents if path.startswith("ws/")), scratch.write(target, text))
    assert SECRET not in everything_said(scratch, "--host", host)


@pytest.mark.parametrize("host", SAMPLES)
@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("home/.gem/credentials", f"---\n:api_key: {SECRET}\n{SECRET}: x\n"),
        ("home/app.yaml", f"---\nname: {SECRET}\ndescription: {SECRET}\n---\n{SECRET} and more\n"),
        ("home/diary.md", f"---\ntitle: {SECRET}\ndescription: {SECRET}\n{SECRET}: x\n---\n{SECRET} and more\n"),
        ("home/notes.md", f"name: {SECRET}\n{SECRET}\n"),
    ],
    ids=["gem", "yaml", "diary", "notes"],
)
def test_a_link_out_of_the_project_reveals_nothing_of_what_is_no_agent_file(scratch, host, target, text):
    link = next(path for path in SAMPLES[host].agents if path.startswith("ws/"))
    populate(scratch, host)
    scratch.link(link, scratch.write(target, text))
    assert SECRET not in everything_said(scratch, "--host", host)


def test_such_a_link_is_listed_if_the_host_loads_it_and_gives_nothing_by_merging(scratch):
    scratch.link("ws/.opencode/agents/a.md", scratch.write("home/diary.md", f"---\nday: 1\n---\n{SECRET}\n"))
    scratch.write("ws/.opencode/modes/a.md", "---\ntemperature: 1\n---\n")
    listing = Local().list(workspace=".", host="opencode", prompts=True)
    shown = [(one.description, one.prompt, one.extra) for one in (*listing.effective, *listing.shadowed) if one.path]
    assert shown == [("***", "", {})] * 2


@pytest.mark.parametrize("folder", [CLAUDE, USER])
@pytest.mark.parametrize("target", ["dotfiles/claude/a.md", "nix/store/0c1x-reviewer"])
def test_an_agent_that_is_linked_in_is_served_and_quoted(scratch, folder, target):
    scratch.link(f"{folder}/a.md", scratch.write(target, agent(extra="modle: x")))
    assert "modle: x" in run(scratch, "check", "--host", "claude")
    assert "Look around." in run(scratch, "show", "a", "--host", "claude")


def test_a_settings_file_that_loads_as_an_agent_is_not_served(scratch):
    trust = '[projects."{root}/ws"]\ntrust_level = "trusted"\n'
    scratch.write("home/.codex/config.toml", f'{trust}[mcp_servers.db]\ncommand = "db"\nenv = {{ KEY = "{SECRET}" }}\n')
    scratch.write("ws/.codex/config.toml", '[agents.a]\ndescription = "d"\nconfig_file = "~/.codex/config.toml"\n')
    scratch.link(f"{CODEX}/b.toml", scratch / "home/.codex/config.toml")
    assert "a" in [one.name for one in Local().list(workspace=".").effective]
    assert SECRET not in everything_said(scratch) + run(scratch, "show", "a", "--json")
