import assert from "node:assert/strict";
import { test } from "node:test";
import type { Verdict } from "../../node/subagentd.mjs";
import { accessIcon, accessText } from "../src/access.js";
import { hostsOfEditor } from "../src/editorHost.js";
import { buildRows, type Filter, notices } from "../src/model.js";
import { findName } from "../src/names.js";
import { GROUP_SIZE, oneLine, withoutIcons } from "../src/rows.js";
import { count, type Project, suffixesOf } from "../src/state.js";
import { AGENTS, definition, diagnostic, folder, outline, project, verdict } from "./samples.js";

const REFUSED: Partial<Verdict> = { outcome: "rejected", reason: "It is broken", code: "syntax", access: null };

function outlineOf(one: Project, filter: Filter = {}): string[] {
  return outline(buildRows([folder(one)], filter));
}

test("a definition is under each tool that reads it, and a copy under its winner there", () => {
  const verdicts = { tool: verdict({ outcome: "merged", winner: "b" }), other: verdict({ access: ["read", "run"] }) };
  const copy = definition("b", {}, { id: "copy", scope: "user", unit: null, path: "/user/b.md", verdicts });
  const belowBuiltIn = definition("plan", { outcome: "shadowed", winner: "built-in" });
  assert.deepEqual(outlineOf(project([definition("b"), copy, belowBuiltIn])), [
    "Tool | 1 agent · 1 not loaded",
    "  plan | shadowed · project · .tool/agents/plan.md",
    "  b | read-only · project",
    "    b | merged · user · /user/b.md",
    "Other | 1 agent · rules from its SDK",
    "  b | run, read · user",
  ]);
});

test("each unit is under its folder, with its own counts", () => {
  const agents = [definition("a", REFUSED, { unit: "/ws/plugins/kit" }), definition("b", {}, { unit: "/ws/library" })];
  const state = project(agents, [diagnostic("a", "error", "syntax")]);
  assert.deepEqual(outlineOf(state), [
    "library | collection · 1 agent file",
    "  Tool | 1 agent",
    "    b | read-only · project",
    "plugins/kit | plugin · 1 agent file, 1 error",
    "  Tool | 0 agents · 1 not loaded",
    "    a | not loaded · It is broken",
  ]);
  assert.deepEqual(notices([state]), ["2 agent files, 1 error."]);
});

const ACCESSES: [Partial<Verdict>, string, string][] = [
  [{ access: ["read"] }, "read-only", "eye"],
  [{ access: ["read"], programs: ["hook"] }, "runs hooks, read", "terminal"],
  [{ access: ["read"], unknown_tools: ["deploy"] }, "unknown tools, read", "question"],
  [{ access: ["read", "write"] }, "write, read", "edit"],
  [{ access: ["read", "write", "run"], unknown_tools: ["*"] }, "run, write, read", "terminal"],
  [{ access: [] }, "no file or shell access", "comment"],
  [{ access: null }, "access unknown", "question"],
];

test("access is never understated, and is in the icon and the tooltip", () => {
  for (const [fields, text, icon] of ACCESSES) {
    assert.deepEqual([accessText(verdict(fields)), accessIcon(verdict(fields))], [text, icon]);
    const state = project([definition("a", fields)], [diagnostic("a", "warning", "unknown-field")]);
    const row = buildRows([folder(state)])[0]?.children?.[0];
    assert.deepEqual([row?.icon, row?.tone], [icon, "warning"]);
    assert.ok(row?.tooltip?.some((line) => line?.startsWith(`Access: ${text}.`)));
  }
});

test("a filter hides no agent that may have that access", () => {
  const state = project([
    ...ACCESSES.map(([fields], index) => definition(`${index}`, fields)),
    definition("x", REFUSED),
  ]);
  const shown = (filter: Filter) =>
    buildRows([folder(state)], filter)[0]
      ?.children?.map(({ label }) => label)
      .join("");
  assert.equal(shown({ access: "Can run commands" }), "1246");
  assert.equal(shown({ access: "Can write files" }), "12346");
  assert.equal(shown({ access: "Read-only", host: "tool" }), "0");
  assert.equal(shown({ access: "Access unknown" }), "26");
  assert.deepEqual(outlineOf(state, { host: "other" }), ["No agent matches the filter"]);
  assert.equal(notices([state], { host: "tool", access: "Read-only" }).at(-1), "Showing only: Tool, Read-only.");
});

test("a file that does not load gives its reason and opens at the fault; notes and ignored findings do not count", () => {
  const start = { line: 2, character: 5 };
  const state = project(
    [definition("bad", REFUSED), definition("good", { outcome: "blocked", decided_by: `${AGENTS}/bad.md` })],
    [
      diagnostic("bad", "warning", "unknown-field"),
      diagnostic("bad", "error", "syntax", { name: null, range: { start, end: start } }),
      diagnostic("bad", "error", "host-fails"),
      diagnostic("note", "info", "no-frontmatter"),
      diagnostic("old", "error", "syntax", { ignored: true }),
      diagnostic("", "warning", "unchecked", { host: "all", name: null, path: "/ws/docs/x.md" }),
    ],
  );
  assert.deepEqual(outlineOf(state), [
    "docs/x.md | unchecked · About unchecked",
    "Tool | 0 agents · 2 not loaded",
    "  bad | not loaded · It is broken",
    "  good | blocked · by bad.md",
  ]);
  assert.deepEqual(buildRows([folder(state)])[1]?.children?.[0]?.place?.position, start);
  assert.deepEqual(count([state]), { agents: 0, errors: 2, warnings: 2 });
  assert.deepEqual(notices([state]), ["2 agent files, 2 errors, 2 warnings.", "A file stops Tool."]);
});

test("in a config file, one agent's fault does not mark the others", () => {
  const path = "/ws/.tool/config.toml";
  const agents = [definition("a", {}, { path }), definition("b", REFUSED, { path })];
  const rows = buildRows([folder(project(agents, [diagnostic("b", "error", "syntax", { path })]))])[0]?.children;
  assert.deepEqual(
    rows?.map(({ label, tone }) => `${label} ${tone}`),
    ["b error", "a undefined"],
  );
});

test("with no agents it says where they go, the workspace's agents folder first", () => {
  assert.deepEqual(outlineOf(project([])).slice(0, 2), ["No agents yet. They go in:", "  Tool | .tool/agents"]);
});

test("each folder has its own tools or its own error, and what they share counts once", () => {
  const state = project([definition("a")], [diagnostic("a", "warning", "unknown-field")]);
  const gone = { ...folder(undefined, "/gone"), error: "No such folder" };
  assert.deepEqual(outline(buildRows([folder(state), gone])), [
    "ws | 1 agent file, 1 warning",
    "  Tool | 1 agent",
    "    a | read-only · project",
    "gone",
    "  No such folder",
  ]);
  assert.deepEqual(count([state, structuredClone(state)]), { agents: 1, errors: 0, warnings: 1 });
});

test("10,000 agents and 10,000 broken files are all there, in order, in short closed groups", () => {
  const names = Array.from({ length: 10_000 }, (_, number) => `a${number}`);
  const agents = names.flatMap((name) => [definition(name), definition(`x${name}`, REFUSED)]).reverse();
  const diagnostics = names.map((name) => diagnostic(`x${name}`, "error", "syntax"));
  const state = project(agents, [...diagnostics, diagnostic("a9999", "warning", "unknown-field")]);
  const groups = buildRows([folder(state)])[0]?.children;
  assert.equal(new Set(groups?.map((group) => group.key)).size, 100);
  assert.ok(groups?.every((group) => group.collapsed && group.children?.length === GROUP_SIZE));
  assert.deepEqual(
    groups?.flatMap((group) => group.children?.map((row) => row.place?.path)),
    [...names.map((name) => `x${name}`), ...names].map((name) => `${AGENTS}/${name}.md`),
  );
  assert.deepEqual(
    [0, 50, 99].map((index) => groups[index]?.tone),
    ["error", undefined, "warning"],
  );
});

test("the language server gets the endings of agent files and of settings files", () => {
  assert.deepEqual(suffixesOf([project([])]), [".md", ".json"]);
});

test("only VS Code's own builds count as that tool, and only with chat", () => {
  const editors = ["Visual Studio Code - Insiders", "VSCodium", "code-server", "Cursor", "Windsurf"];
  assert.deepEqual(
    editors.map((name) => hostsOfEditor(name, true).join()),
    ["vscode", "vscode", "vscode", "", ""],
  );
  assert.deepEqual(hostsOfEditor("Visual Studio Code", false), []);
});

test("text from a file is one bounded line, with no icon", () => {
  assert.equal(withoutIcons("a\n\u202e$(zap)"), "a $\u200b(zap)");
  assert.equal(oneLine(`x${"😀".repeat(1000)}`), `x${"😀".repeat(499)}…`);
});

test("the cursor goes to the agent's name", () => {
  for (const marked of [
    "---\r\ndescription: a.b\r\nname: |a.b\r\n---",
    "name = '|a.b'",
    '[agents.other]\n[agents."|a.b"]',
    '{"default": "a.b", "agent": {"|a.b": {}}}',
    "|name: a-b",
  ]) {
    assert.equal(findName(marked.replace("|", ""), "a.b"), marked.indexOf("|"), marked);
  }
});
