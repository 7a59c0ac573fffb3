// The extension as a person uses it. Each step builds on the one before, so the first failure ends the run.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { after, before, it } from "node:test";
import type { Status } from "../../node/subagentd.mjs";
import { eventually, save, scratch, variable, Workbench } from "./workbench.js";

const COMMAND = variable("SUBAGENTD_COMMAND");
const CLAUDE = "shop/.claude/agents";
const EDITOR = ".editor-instance .view-lines";
const CURSOR = '[id="status.editor.selection"]';

let code: Workbench;
let failed = false;

function step(name: string, body: () => Promise<void>): void {
  it(name, async (context) => {
    if (failed) {
      context.skip("an earlier step failed");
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

/** Installs the command where pipx would. It records what the language server is sent, and can fake its version. */
function install(version = ""): void {
  const script = [
    "#!/bin/bash",
    version && `[ "$1" = --version ] && exec echo subagentd ${version}`,
    `[ "$1" = lsp ] && exec "${COMMAND}" lsp < <(tee -a "${scratch("sent")}")`,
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
  await code.widenSideBar(440);
  await code.shows(code.pane, /command was not found[^]*pipx install/);
  await code.shows(code.statusItem, /not installed/);
  assert.equal(existsSync(scratch("planted-ran")), false);
  await code.screenshot("missing");
});

step("finds the command once it is installed, starts the daemon, and says where agents go", async () => {
  install();
  await code.treeShows(/^No agents yet[^]*\n {2}Claude Code \| \.claude\/agents/);
  await code.shows(code.statusItem, /^\s*0 agents\s*$/);
  await code.screenshot("empty");
});

step("follows a tool that comes into use without any agent", async () => {
  mkdirSync(scratch("shop/.claude"));
  await code.treeShows(/^Claude Code \| 0 agents\n {2}No agents yet.*\n {4}\.claude\/agents \| project/);
});

step("follows a save and a shadowing", async () => {
  save("home/.claude/agents/reviewer.md", agent("reviewer", "Reviews any change"));
  await code.treeShows(/^Claude Code \| 1 agent\n {2}reviewer \| user/);
  save(`${CLAUDE}/reviewer.md`, agent("reviewer", "Reviews a change by our checklist", "tools: Read, Grep, Glob\n"));
  await code.treeShows(
    /\n {2}reviewer \| project · read-only\n {4}reviewer \| shadowed · user · ~\/\.claude\/agents\/reviewer/,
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
    /^VT Code \| loads no agents\n {2}Stopped by tester\.md.*\n {2}tester\.md \| not loaded · .*colon/,
  );
  await code.treeShows(/\nCodex \| 0 agents\n {2}docs\.toml \| inactive · .*trust/);
  await code.treeShows(/\nClaude Code \| 2 agents\n {2}debugger \| project · read, run\n/);
  await code.shows(code.pane, /^VT Code cannot load any agents/);
  await code.shows(code.statusItem, /2 agents\s+2\s+\d/);
});

step("opens a refused file at the fault, and shows the diagnostic", async () => {
  await code.row(/^tester\.md/).click();
  await code.shows(CURSOR, /Ln 3, Col 35/);
  await code.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  await code.page.locator('[id="status.problems"]').click();
  await code.shows(".markers-panel", /unquoted colon/);
  await code.screenshot("tree");
  await code.command("View: Toggle Panel Visibility");
});

step("applies the quick fix, and the tree follows the save", async () => {
  await code.row(/^tester\.md/).click();
  await code.popUp(() => code.page.keyboard.press("Control+."), ".action-widget", /Quote `description`/);
  await code.page.keyboard.press("Enter");
  await code.shows(EDITOR, /description: "Writes tests/);
  await code.page.locator(".squiggly-error").first().waitFor({ state: "detached" });
  await code.page.keyboard.press("Control+s");
  await code.treeShows(/^VT Code \| 4 agents\n[^]*\n {2}tester \| project/);
  assert.doesNotMatch(await code.pane.innerText(), /cannot load/);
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
  await code.shows(EDITOR, /ranks project\s+agents\s+above\s+user/);
  await code.screenshot("explain");
  await code.command("View: Close All Editors");
  await code.command("Subagents: Show Log");
  await code.shows(".tab.active", /daemon\.log/);
});

step("sends the language server agent files, the target of a link too, and no others", async () => {
  save("shop/notes.md", "A private note\n");
  await code.openFile("shop/notes.md");
  save("shop/prompts/linked.md", agent("linked", "Is kept in another folder"));
  symlinkSync(scratch("shop/prompts/linked.md"), scratch(`${CLAUDE}/linked.md`));
  await code.openFile("shop/prompts/linked.md");
  await eventually(() => {
    assert.match(readFileSync(scratch("sent"), "utf8"), /Is kept in another folder/);
  });
  assert.doesNotMatch(readFileSync(scratch("sent"), "utf8"), /notes\.md/);
  await code.command("View: Close All Editors");
  rmSync(scratch(`${CLAUDE}/linked.md`));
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

step("says where a tool's rules rest on its documentation", async () => {
  save("shop/.cursor/agents/planner.md", agent("planner", "Plans a change"));
  await code.treeShows(/\nCursor \| .* rules from its SDK\n[^]*planner \| project · access unknown/);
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
  await code.treeShows(/\nClaude Code \| 2 agents\n {2}debugger .*\n {2}reviewer \| user/);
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
  await code.treeShows(/^shop\n {2}VT Code[^]*\nbig\n {2}VT Code \| 10,001 agents\n {4}a1 … a200 \| 200 agents/);
  await code.screenshot("large");
  await code.row(/^a1 … a200/).click();
  save("big/.vtcode/agents/a0.md", agent("a0", "The newest"));
  await code.treeShows(/10,002 agents\n {4}a0 … a199 .*\n {6}a0 \| project/);
});
