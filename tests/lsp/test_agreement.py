"""With an empty home folder and no file open, the editor shows what `check .` finds, in any repository."""

import asyncio
import os
from random import Random

from pygls.uris import to_fs_path

import subagentd
from subagentd.catalog import CATALOG
from subagentd.hosts import HOSTS
from subagentd.lsp.problems import Problems
from subagentd.lsp.publisher import Publisher
from tests.support.scratch import PATIENCE, agent, role

SEEDS = int(os.environ.get("AGREEMENT_SEEDS", "15"))
SEVERITIES = {"error": 1, "warning": 2}
FOLDERS = {
    name: folder if folder.endswith("/agents") else f"{folder}/agents"
    for name, host in CATALOG.items()
    for folder in host.markers[:1]
}
SETTINGS = {
    ".claude/settings.json": ["{", '{"permissions": {"deny": ["Agent(finder)"]}}'],
    ".codex/config.toml": ["model = ", "agents.enabled = false", '[agents.lost]\nconfig_file = "lost.toml"'],
    ".gemini/settings.json": ["{", '{"agents": {"overrides": {"finder": {"enabled": false}}}}'],
    ".qwen/settings.json": ["{", "{}"],
    "opencode.json": ["{", '{"agent": {"finder": {"disable": true}}}', '{"agent": {"x": {"color": "blue"}}}'],
}
MANIFESTS = [(name, manifest) for name, host in CATALOG.items() for manifest in host.manifests[:1]]


def agents(random, host, folder):
    layout = HOSTS[host].layout
    for stem in random.sample(["finder", "tester", "writer"], random.randint(1, 2)):
        name = random.choice([stem, stem, "finder"])
        texts = [agent(name), agent(name, extra="modle: x"), agent(name, "A: b"), agent(name, extra="tools: 3")]
        texts += ["---\ndescription: d\n---\n", "Notes.\n", ""]
        if layout.suffix == ".toml":
            texts = [role(name), role(name, extra='sandbox_mode = "read-only"'), "name = "]
        ending = f"/{layout.entry_file}" if layout.entry_file else random.choice([layout.suffix] * 9 + [".markdown"])
        yield f"{folder}/{stem}{ending}", random.choice(texts)


def repository(random):
    files = {".git/HEAD": "ref: refs/heads/main\n"} if random.random() < 0.7 else {}
    for package in random.sample(["", "apps/web/", "apps/web/ui/", "x: y/"], random.randint(1, 3)):
        for host in random.sample(sorted(FOLDERS), random.randint(1, 3)):
            files.update(agents(random, host, package + FOLDERS[host]))
        for path in random.sample(sorted(SETTINGS), random.randint(0, 2)):
            files[package + path] = random.choice(SETTINGS[path])
    for host, manifest in random.sample(MANIFESTS, random.randint(0, 2)):
        files[f"kits/{host}/{manifest}"] = random.choice(['{"name": "kit", "version": "1.0.0"}'] * 3 + ["{"])
        files.update(agents(random, host, f"kits/{host}/agents"))
    host = random.choice(sorted(FOLDERS))
    config = [
        f'collections = [{{ path = "team", host = "{host}" }}]',
        'ignore = ["unknown-field"]',
        'exclude = ["apps/web/ui/"]',
        f"hosts = {random.sample(sorted(FOLDERS), 4)}",
        "no_such_key = 1",
    ]
    files.update(agents(random, host, "team") if random.random() < 0.5 else ())
    if lines := [line for line in config if random.random() < 0.2]:
        files[".subagentd.toml"] = "\n".join(lines)
    return files


async def in_both(root):
    """What `check .` finds, and what the editor shows once it has settled."""
    shown, problems = {}, []
    async with subagentd.AsyncClient() as client, asyncio.timeout(PATIENCE):
        checked = await client.check([root], workspace=root)
        publisher = Publisher(client, lambda params: shown.update({params.uri: params}), Problems(problems.append))
        publisher.set_folders([root])
        publishing = asyncio.create_task(publisher.run())
        await publisher.documents.workspaces.ready()
        while publisher._dirty_files:  # noqa: ASYNC110 (it takes one file for each turn of the loop)
            await asyncio.sleep(0)
        publishing.cancel()
        publisher.documents.workspaces.view(root).close()
    assert problems == []
    return checked.diagnostics, [(to_fs_path(uri), one) for uri, params in shown.items() for one in params.diagnostics]


def test_the_editor_and_check_agree_on_every_file(scratch, start):
    start()
    findings = 0
    for seed in range(SEEDS):
        for path, text in repository(Random(seed)).items():
            scratch.write(f"r{seed}/{path}", text)
        checked, shown = asyncio.run(in_both(str(scratch / f"r{seed}")))
        # `check .` assumes trust. Without it, a project's settings neither stop Codex nor turn off its agents.
        untrusted = {(path, one.code) for path, one in shown if (one.code, one.severity) == ("inactive", 3)}
        wanted = {
            (one.path, one.code, one.range.start.line if one.range else 0, SEVERITIES[one.severity])
            for one in checked
            if one.severity in SEVERITIES and not one.ignored
            if (one.host, one.code) != ("codex", "host-fails") and (one.path, one.code) not in untrusted
        }
        got = {(path, one.code, one.range.start.line, one.severity) for path, one in shown if one.severity <= 2}
        assert got == wanted, f"seed {seed}"
        findings += len(wanted)
    assert findings > SEEDS
