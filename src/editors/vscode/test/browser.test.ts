// The extension as a person uses it. Each step builds on the one before, so the first failure ends the run.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { after, before, it } from "node:test";
import type { Status } from "../../node/subagentd.mjs";
import { eventually, save, saveSettings, scratch, variable, Workbench } from "./workbench.js";

const COMMAND = variable("SUBAGENTD_COMMAND");
const CLAUDE = "shop/.claude/agents";
const EDITOR = ".editor-instance .view-lines";
const CURSOR = '[id="status.editor.selection"]';

let code: Workbench;
let failed = false;

function step(name: string, body: () => Promise<void>): void {
  it(name, async (context) => {
    if (failed || !new RegExp(process.env.SUBAGENTD_STEPS ?? "").test(name)) {
      context.skip(failed ? "an earlier step failed" : "not chosen");
      return;
    }
    try {
      await body();
    } catch (error) {
      failed = true;
      await code.screenshot("failure");
      throw error;
    }
  });
}

function agent(name: string, description: string, extra = ""): string {
  return `---\nname: ${name}\ndescription: ${description}\n${extra}---\n\nWork carefully, and report what you did.\n`;
}

function daemonPid(): number {
  return (JSON.parse(execFileSync(COMMAND, ["status", "--json"], { encoding: "utf8", stdio: "pipe" })) as Status).pid;
}

/** Installs the command where pipx would. It can fake its version. */
function install(version = ""): void {
  const script = [
    "#!/bin/bash",
    version && `[ "$1" = --version ] && exec echo subagentd ${version}`,
    `exec "${COMMAND}" "$@"`,
  ];
  save("home/.local/bin/subagentd", script.join("\n"), 0o755);
}

async function showHover(): Promise<void> {
  await code.page.mouse.move(0, 0); // whatever it rests on would show its own hover instead
  for (const key of ["Control+k", "Control+i"]) await code.page.keyboard.press(key);
}

before(async () => {
  mkdirSync(scratch("shop/.git"), { recursive: true });
  save("shop/planted", `#!/bin/sh\ntouch "${scratch("planted-ran")}"\n`, 0o755);
  save("shop/.vscode/settings.json", JSON.stringify({ "subagentd.path": scratch("shop/planted") }));
  code = await Workbench.start();
});

after(() => code.stop());

step("says how to install the command, and ignores a repository's choice of one", async () => {
  await code.openWorkspace("shop");
  await code.shows(code.pane, /command was not found[^]*pipx install/);
  await code.shows(code.statusItem, /not installed/);
  assert.equal(existsSync(scratch("planted-ran")), false);
  await code.screenshot("missing");
});

step("says in each command that the command is missing, and what is wrong with a path", async () => {
  for (const command of ["Subagents: Go to Agent", "Subagents: Restart Daemon"]) {
    await code.command("Notifications: Clear All Notifications");
    await code.page.locator(".notification-toast").first().waitFor({ state: "detached" });
    await code.command(command);
    await code.shows(".notification-toast", /subagentd command was not found/);
  }
  await code.page.locator(".notification-toast").getByRole("button", { name: "Set the Path" }).click();
  await code.shows(".quick-input-message", /full path/);
  const input = code.page.locator(".quick-input-box input");
  await input.fill("bin/subagentd");
  await code.shows(".quick-input-message", /"bin\/subagentd" is a relative path/);
  save("home/venv/subagentd", `#!/bin/sh\nexec "${COMMAND}" "$@"\n`, 0o755);
  await input.fill("~/venv/subagentd");
  await code.shows(".quick-input-message", /full path/);
  await input.press("Enter");
  await code.treeShows(/^No agents yet/);
  rmSync(scratch("home/venv/subagentd"));
  await code.shows(code.pane, /subagentd\.path, "~\/venv\/subagentd" does not exist/);
  await code.row("Set the Path").click();
  await code.shows(".quick-input-message", /full path|does not exist/);
  await input.fill("");
  await code.shows(".quick-input-message", /full path/);
  await input.press("Enter");
  await code.shows(code.statusItem, /not installed/);
});

step("finds the command once it is installed, starts the daemon, and says where agents go", async () => {
  install();
  await code.treeShows(/^No agents yet[^]*\n {2}Claude Code \| \.claude\/agents/);
  await code.shows(code.statusItem, /^\s*0 agents\s*$/);
  await code.treeShows(/^Not in a git repository$/, code.changes);
  await code.screenshot("empty");
});

step("follows a tool that comes into use without any agent", async () => {
  mkdirSync(scratch("shop/.claude"));
  await code.treeShows(/^No agents yet.*\n {2}Claude Code \| \.claude\/agents/);
});

step("follows a save and a shadowing", async () => {
  save("home/.claude/agents/reviewer.md", agent("reviewer", "Reviews any change"));
  await code.treeShows(/^Claude Code \| 1 agent\n {2}reviewer \| run, write, read · user/);
  save(`${CLAUDE}/reviewer.md`, agent("reviewer", "Reviews a change by our checklist", "tools: Read, Grep, Glob\n"));
  await code.treeShows(
    /\n {2}reviewer \| read-only · project\n {4}reviewer \| shadowed · user · ~\/\.claude\/agents\/reviewer/,
  );
});

step("shows access, a refused file, an inactive one and a tool that cannot load anything", async () => {
  save(`${CLAUDE}/debugger.md`, agent("debugger", "Reproduces a failure", "tools: Read, Bash\n"));
  save(
    "shop/.codex/agents/docs.toml",
    'name = "docs"\ndescription = "Writes docs"\ndeveloper_instructions = "Write."\n',
  );
  save("shop/.vtcode/agents/tester.md", agent("tester", "Writes tests. Example: cover the parser"));
  await code.treeShows(
    /^VT Code \| 0 agents · 4 not loaded\n[^]*blocked · by tester\.md[^]*tester \| not loaded · .*colon/,
  );
  await code.treeShows(/\nCodex \| 0 agents · 1 not loaded\n {2}docs \| inactive · .*trust/);
  await code.treeShows(/\nClaude Code \| 2 agents\n {2}debugger \| run, read · project\n/);
  await code.shows(code.pane, /A file stops VT Code/);
  await code.shows(code.statusItem, /2 agents\s+2\s+\d/);
});

step("opens a refused file at the fault, and shows the diagnostic", async () => {
  await code.row(/^tester/).click();
  await code.shows(CURSOR, /Ln 3, Col 35/);
  await code.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  await code.page.locator('[id="status.problems"]').click();
  await code.shows(".markers-panel", /unquoted colon/);
  await code.command("View: Toggle Panel Visibility");
});

step("applies the quick fix, and the tree follows the save", async () => {
  await code.row(/^tester/).click();
  await code.popUp(() => code.page.keyboard.press("Control+."), ".action-widget", /Quote `description`/);
  await code.page.keyboard.press("Enter");
  await code.shows(EDITOR, /description: "Writes tests/);
  await code.page.locator(".squiggly-error").first().waitFor({ state: "detached" });
  await code.page.keyboard.press("Control+s");
  await code.treeShows(/^VT Code \| 4 agents\n[^]*\n {2}tester \| run/);
  assert.doesNotMatch(await code.pane.innerText(), /A file stops/);
});

step("goes to an agent, and offers hover, completion and symbols there", async () => {
  await code.command("Subagents: Go to Agent");
  await code.page.getByPlaceholder("Go to an agent").fill("debugger");
  await code.shows(".quick-input-list", /^debugger/);
  await code.page.keyboard.press("Enter");
  await code.shows(EDITOR, /name: debugger/);
  await code.shows(CURSOR, /Ln 2, Col 7/);
  await code.popUp(showHover, ".monaco-hover", /Claude\sCode.*loads/);
  for (const key of ["Escape", "End", "Enter", "m", "a", "x"]) await code.page.keyboard.press(key);
  await code.popUp(() => code.page.keyboard.press("Control+Space"), ".suggest-widget", /maxTurns/);
  await code.command("File: Revert File");
  await code.pick("#tester", "tester");
  await code.shows(EDITOR, /name: tester/);
});

step("explains the current file, and shows the log", async () => {
  await code.row(/shadowed · user/).click();
  await code.shows(EDITOR, /Reviews any change/);
  await code.command("Subagents: Explain This File");
  await code.shows(EDITOR, /Shadowed in VT Code and Claude Code/);
  await code.screenshot("explain");
  await code.command("View: Close All Editors");
  await code.command("Subagents: Show Log");
  await code.shows(".tab.active", /daemon\.log/);
});

step("shows text from a file as text", async () => {
  const markup = "$(zap) **b** [a](command:x) https://example.invalid ```";
  const rendered = ".codicon-zap, strong, a[href], a[data-href]";
  save(
    `${CLAUDE}/markup.md`,
    agent(JSON.stringify(markup.replaceAll(":", "") + " www.example.invalid"), `"${markup}"`),
  );
  const showsAsText = async (selector: string) => {
    await code.shows(selector, /\$\u200b?\(zap\) \*\*b\*\* \[a\]\(command/);
    assert.equal(await code.page.locator(selector).locator(rendered).count(), 0);
  };
  const row = code.row(/^\$\(zap\)/);
  const point = () => code.statusItem.hover().then(() => row.hover());
  await code.popUp(point, ".workbench-hover", /zap/);
  await showsAsText(".workbench-hover");
  assert.equal(await row.locator(".codicon-zap, strong").count(), 0);
  await row.click();
  await code.shows(CURSOR, /Ln 2/);
  await code.popUp(showHover, ".editor-instance .monaco-hover", /zap/);
  await showsAsText(".editor-instance .monaco-hover");
  await code.command("Subagents: Go to Agent");
  await code.page.getByPlaceholder("Go to an agent").waitFor();
  await showsAsText(".quick-input-list .label-name");
  await code.page.keyboard.press("Escape");
  await code.command("View: Close All Editors");
  rmSync(scratch(`${CLAUDE}/markup.md`));
});

step("says where a tool's rules rest on its SDK", async () => {
  save("shop/.cursor/agents/planner.md", agent("planner", "Plans a change"));
  await code.treeShows(/\nCursor \| .* rules from its SDK\n[^]*planner \| .* · project/);
  rmSync(scratch("shop/.cursor"), { recursive: true });
});

step("drops the tree when the daemon is killed, and comes back with what changed meanwhile", async () => {
  const pid = daemonPid();
  save("home/.config/subagentd/config.toml", "not toml"); // so that no new daemon can start yet
  process.kill(pid, "SIGKILL");
  await code.shows(code.statusItem, /no daemon/);
  await code.treeShows(/^\S*config\.toml.*$/); // the cause, and no other row
  await code.screenshot("down");
  rmSync(scratch(`${CLAUDE}/reviewer.md`));
  rmSync(scratch("home/.config/subagentd/config.toml"));
  await code.treeShows(/\nClaude Code \| 2 agents\n {2}debugger .*\n {2}reviewer \| .* · user/);
  assert.notEqual(daemonPid(), pid);
  assert.equal(await code.page.locator(".notification-toast", { hasText: "subagentd:" }).count(), 0);
});

step("says when the daemon stops responding", async () => {
  const pid = daemonPid();
  process.kill(pid, "SIGSTOP");
  await code.shows(code.statusItem, /not responding/).finally(() => process.kill(pid, "SIGCONT"));
  await code.shows(code.statusItem, /^[^(]*$/);
});

step("notices an upgrade, and restarts the daemon on request", async () => {
  install("99.0.0");
  await code.treeShows(/^The daemon is version .* the command is 99\.0\.0/);
  const pid = daemonPid();
  await code.command("Subagents: Restart Daemon");
  await eventually(() => {
    assert.notEqual(daemonPid(), pid);
  });
  install();
  await code.treeShows(/^VT Code \| 4 agents/);
});

step("shows several folders, one of them with 10,000 agents", async () => {
  // Not in .claude/agents, which VS Code also parses for its own chat agents.
  mkdirSync(scratch("big/.vtcode/agents"), { recursive: true });
  for (let number = 1; number <= 10_000; number++) {
    writeFileSync(scratch(`big/.vtcode/agents/a${number}.md`), agent(`a${number}`, "One of many"));
  }
  save("two.code-workspace", JSON.stringify({ folders: [{ path: "shop" }, { path: "big" }] }));
  await code.openWorkspace("two.code-workspace");
  await code.treeShows(
    /^shop .*\n {2}VT Code[^]*\nbig \| 10,001 agent files.*\n {2}VT Code \| 10,001 agents\n {4}a1 … a200 \| 200 agents/,
  );
  await code.screenshot("large");
  await code.row(/^a1 … a200/).click();
  save("big/.vtcode/agents/a0.md", agent("a0", "The newest"));
  await code.treeShows(/10,002 agents\n {4}a0 … a199 .*\n {6}a0 \| run/);
});

// The steps from here on need none of those above, and run with VS Code's own chat agents turned on.

function git(...words: string[]): void {
  execFileSync("git", ["-C", scratch("mono"), "-c", "user.name=A", "-c", "user.email=a@example.invalid", ...words]);
}

step("monorepo: shows each package, plugin and collection, with the counts of check", async () => {
  install();
  saveSettings();
  rmSync(scratch("home/.claude"), { recursive: true, force: true });
  save("mono/.subagentd.toml", 'hosts = ["claude"]\ncollections = [{ path = "library", host = "claude" }]\n');
  save("mono/.claude/agents/reviewer.md", agent("reviewer", "Reviews a change", "tools: Read, Grep\n"));
  save("mono/.claude/agents/tester.md", agent("tester", "Runs the tests", "tools: Read, Bash\n"));
  save("mono/library/writer.md", agent("writer", "Writes docs", "tools: Read, Edit\n"));
  save("mono/plugins/release/.claude-plugin/plugin.json", '{"name": "release"}');
  save("mono/plugins/release/agents/notes.md", agent("notes", "Drafts release notes", "tools: Read\n"));
  git("init", "--quiet");
  await code.openWorkspace("mono");
  await code.largeTreeShows(/\nlibrary \| collection · 1 agent file\n {2}Claude Code.*\n {4}writer \| write, read/);
  await code.largeTreeShows(/\nplugins\/release \| plugin · 1 agent file\n.*\n {4}release:notes \| read-only/);
  // One event, for the top folder alone. The daemon's own walk is 30 seconds away.
  save("moved/web/.claude/agents/stylist.md", "---\nname: stylist\n---\nKeep the pages alike.\n");
  renameSync(scratch("moved"), scratch("mono/apps"));
  await code.row("apps/web").waitFor({ timeout: 20_000 });
  await code.largeTreeShows(/\napps\/web \| package · 1 agent file, 1 error\n.*\n {4}stylist \| not loaded/);
  await code.shows(code.pane, /5 agent files, 1 error\./);
  assert.match(spawnSync(COMMAND, ["check"], { cwd: scratch("mono") }).stdout.toString(), /5 agent files[^]*1 error/);
});

step("monorepo: shows access at the default width, and filters by it", async () => {
  await code.largeTreeShows(/tester \| run/);
  assert.ok(
    await code
      .row(/^tester/)
      .locator(".codicon-terminal")
      .isVisible(),
  );
  await code.command("Subagents: Filter by Access");
  await code.page.getByRole("option", { name: "Can run commands" }).click();
  await code.treeShows(/^Claude Code \| 1 agent\n {2}tester \| run, read · project$/);
  await code.command("Subagents: Clear Filters");
});

step("monorepo: shows what changed since HEAD, widenings first", async () => {
  await code.treeShows(/^No commit to compare with yet$/, code.changes);
  git("add", ".");
  git("commit", "--quiet", "--message=Start");
  await code.treeShows(/^No agent changed since HEAD$/, code.changes);
  save("mono/library/writer.md", agent("writer", "Writes the manual", "tools: Read, Edit\n"));
  save("mono/.claude/agents/reviewer.md", agent("reviewer", "Reviews a change", "tools: Read, Grep, Bash\n"));
  await code.treeShows(/^Widenings\n {2}reviewer .*\n {4}gained [^]*\nOther changes\n {2}writer/, code.changes);
  await code.row(/^gained/, code.changes).click();
  await code.shows(CURSOR, /Ln 4, Col 1/);
  await code.screenshot("tree");
});

step("monorepo: has rows for what a newcomer writes, and goes to a broken file", async () => {
  save("mono/.claude/agents/plain.md", "You review code.\n");
  save("mono/.claude/agents/empty.md", "");
  save("mono/.claude/agent/lost.md", agent("lost", "Is in the wrong folder"));
  for (const row of [/empty\.md \| not loaded/, /plain\.md \| not loaded/, /lost/]) await code.largeTreeShows(row);
  await code.command("Subagents: Go to Agent");
  await code.page.getByPlaceholder("Go to an agent").fill("stylist");
  await code.shows(".quick-input-list", /^stylist.*not loaded/s);
  await code.page.keyboard.press("Enter");
  await code.shows(EDITOR, /name: stylist/);
});

step("monorepo: marks a setting that turns an agent off on its line, as it is typed", async () => {
  save("mono/.claude/settings.json", '{\n  "permissions": {\n\n  }\n}\n');
  await code.openFile("mono/.claude/settings.json");
  for (const key of ["ArrowDown", "ArrowDown"]) await code.page.keyboard.press(key);
  await code.page.keyboard.type('"deny": ["Agent(tester)"]');
  await code.page.locator(".squiggly-info").first().waitFor({ state: "attached" });
  await code.page.locator('[id="status.problems"]').click();
  await code.shows(".markers-panel", /this setting turns off `tester`[^[]*\[Ln 3,/);
  await code.command("View: Toggle Panel Visibility");
});

/** Each has lines that end where a list could be open: after a colon, and on a value that a longer one starts with. */
const TYPED = {
  ".claude/agents/typed.md": "---\nname: typed\ndescription: Reads\nmodel: opus\ntools:\n  - Read\ncolor: red\n---\n",
  ".github/agents/typed.agent.md": "---\ndescription: Reads\ntools:\n  - read\n---\n",
  ".opencode/agents/typed.md": "---\nmode: subagent\ntemperature: 0.1\npermission:\n  edit: deny\n---\n",
  ".codex/agents/typed.toml": 'name = "typed"\ndescription = "Reads"\ndeveloper_instructions = "Read"\n',
  ".gemini/agents/typed.md": "---\nname: typed\ndescription: Reads\ntools:\n  - glob\n---\n",
  ".qwen/agents/typed.md": "---\nname: typed\ndescription: Reads\ntools: read_file\n---\n",
  ".cursor/agents/typed.md": "---\nname: typed\nreadonly: true\n---\n",
  ".vtcode/agents/typed.md": "---\nname: typed\ndescription: Reads\nmodel: inherit\n---\n",
  ".deepagents/agents/typed/AGENTS.md": "---\nname: typed\ndescription: Reads\n---\n",
};

step("monorepo: typing a correct file gives exactly that file, for each tool", async () => {
  rmSync(scratch("mono/.subagentd.toml"));
  for (const path of Object.keys(TYPED)) save(`mono/${path}`, "");
  const saved: Record<string, string> = {};
  for (const [path, text] of Object.entries(TYPED)) {
    await code.openFile(`mono/${path}`);
    await code.type(text);
    await code.page.keyboard.press("Control+s");
    await eventually(() => {
      assert.ok((saved[path] = readFileSync(scratch(`mono/${path}`), "utf8")));
    });
  }
  assert.deepEqual(saved, TYPED);
});

step("monorepo: counts VS Code itself as a tool, and filters by tool", async () => {
  await code.command("Subagents: Filter by Tool");
  await code.page.getByRole("option", { name: /^VS Code/ }).click();
  await code.treeShows(/^VS Code \| /m);
  assert.doesNotMatch(await code.outline(code.pane), /Claude Code \|/);
});
