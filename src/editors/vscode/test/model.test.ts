import assert from "node:assert/strict";
import { test } from "node:test";
import type { Definition } from "../../node/subagentd.mjs";
import { accessText } from "../src/agentRows.js";
import { buildRows, stoppedTools } from "../src/model.js";
import { findName } from "../src/names.js";
import { GROUP_SIZE, oneLine, type Row, withoutIcons } from "../src/rows.js";
import { count, type ToolState } from "../src/state.js";
import { AGENTS, definition, diagnostic, folder, tool } from "./samples.js";

function outline(rows: Row[], indent = ""): string[] {
  return rows.flatMap(({ label, description, children = [] }) => [
    indent + [label, description].filter(Boolean).join(" | "),
    ...outline(children, `${indent}  `),
  ]);
}

function outlineOf(one: ToolState): string[] {
  return outline(buildRows([folder(one)]));
}

test("copies are under their winner, and built-in agents apart", () => {
  const copy = { id: "copy", state: "shadowed", shadowed_by: "b", scope: "plugin", plugin: "kit", path: "/kit/b.md" };
  const agents = [
    definition("b", { access: ["read"] }),
    definition("b", copy as Partial<Definition>),
    definition("a", { access: ["read", "run"] }),
    definition("plan", { scope: "builtin", path: null }),
  ];
  assert.deepEqual(outlineOf(tool(agents)), [
    "Tool | 2 agents",
    "  a | project · read, run",
    "  b | project · read-only",
    "    b | shadowed · plugin kit · /kit/b.md",
    "  Built-in | 1 agent",
    "    plan | built-in · access unknown",
  ]);
});

test("access is never understated", () => {
  const accesses: Definition["access"][] = [["run"], ["read", "write"], [], null];
  const texts = ["run", "read, write", "no file or shell access", "access unknown"];
  assert.deepEqual(accesses.map(accessText), texts);
});

test("a file that does not load gives its reason and opens at the fault; notes and ignored findings are left out", () => {
  const start = { line: 2, character: 5 };
  const diagnostics = [
    diagnostic("bad", "warning", "unknown-field"),
    diagnostic("bad", "error", "syntax", { name: null, range: { start, end: start } }),
    diagnostic("off", "warning", "inactive"),
    diagnostic("note", "info", "no-frontmatter"),
    diagnostic("old", "error", "syntax", { ignored: true }),
    diagnostic("a", "warning", "cannot-start"),
  ];
  const state = tool([definition("a")], diagnostics);
  assert.deepEqual(outlineOf(state), [
    "Tool | 1 agent",
    "  bad.md | not loaded · About syntax",
    "  off.md | inactive · About inactive",
    "  a | project · cannot start",
  ]);
  assert.deepEqual(buildRows([folder(state)])[0]?.children?.[0]?.place?.position, start);
  assert.deepEqual(count([folder(state)]), { agents: 1, errors: 1, warnings: 3 });
});

test("a config file's refused agents are not hidden behind one that loads", () => {
  const path = "/ws/.tool/config.toml";
  const refused = ["b", "c"].map((name) => diagnostic(name, "error", "missing-field", { path }));
  assert.deepEqual(outlineOf(tool([definition("a", { path })], refused)).slice(1), [
    "  b (config.toml) | not loaded · About missing-field",
    "  c (config.toml) | not loaded · About missing-field",
    "  a | project · access unknown",
  ]);
});

test("a tool that loads nothing says so first, and its agents do not count", () => {
  const state = tool([definition("a")], [diagnostic("z", "error", "syntax"), diagnostic("z", "error", "host-fails")]);
  assert.deepEqual(outlineOf(state), [
    "Tool | loads no agents",
    "  Stopped by z.md | About host-fails",
    "  z.md | not loaded · About syntax",
    "  a | project · not loaded",
  ]);
  assert.deepEqual([stoppedTools([folder(state)]), count([folder(state)]).agents], [["Tool"], 0]);
});

test("ignoring a fatal finding silences it, but does not claim that the agents load", () => {
  const state = tool([definition("a")], [diagnostic("z", "error", "host-fails", { ignored: true })]);
  assert.deepEqual(outlineOf(state), ["Tool | loads no agents", "  a | project · not loaded"]);
  assert.deepEqual(stoppedTools([folder(state)]), []);
});

test("a tool whose rules come from its documentation says so", () => {
  const host = { name: "tool", title: "Tool", version: "1", evidence: "sdk", merges: false } as const;
  assert.equal(outlineOf({ ...tool([definition("a")]), host })[0], "Tool | 1 agent · rules from its SDK");
});

test("a copy that is merged is not called shadowed", () => {
  const copy = definition("a", { id: "copy", state: "shadowed", shadowed_by: "a", merged_in: ["tool"] });
  assert.equal(outlineOf(tool([definition("a"), copy]))[2], "    a | merged · project · .tool/agents/a.md");
});

test("with no agents it says where they go", () => {
  const empty = tool([]);
  assert.deepEqual(outlineOf(empty), ["Tool | 0 agents", "  No agents yet. They go in:", "    .tool/agents | project"]);
  assert.deepEqual(outlineOf({ ...empty, view: undefined, sources: { ...empty.sources, in_use: false } }), [
    "No agents yet. They go in:",
    "  Tool | .tool/agents",
    "    .tool/agents | project",
  ]);
});

test("the place suggested first is the workspace's agents folder", () => {
  const searched = ["/user/agents", "/ws/.tool/modes", AGENTS].map((path) => ({
    path,
    scope: "project",
    exists: false,
  }));
  assert.equal(
    outlineOf({ ...tool([]), sources: { in_use: false, searched, settings: [], suffixes: [] } })[1],
    "  Tool | .tool/agents",
  );
});

test("a mistake that is no tool's own is shown and counted once", () => {
  const mistake = diagnostic("", "error", "syntax", { path: "/ws/.subagentd.toml", name: null });
  const state = { ...folder(tool([definition("a")], [mistake])), diagnostics: [{ ...mistake, host: "all" }] };
  const rows = [".subagentd.toml | not loaded · About syntax", "Tool | 1 agent", "  a | project · access unknown"];
  assert.deepEqual([outline(buildRows([state])), count([state]).errors], [rows, 1]);
});

test("each folder has its own tools or its own error, and a shared agent counts once", () => {
  const state = tool([definition("a")]);
  const folders = [folder(state), folder(state, "/other"), { ...folder(state, "/gone"), error: "No such folder" }];
  const ofOne = ["  Tool | 1 agent", "    a | project · access unknown"];
  assert.deepEqual(outline(buildRows(folders)), ["ws", ...ofOne, "other", ...ofOne, "gone", "  No such folder"]);
  assert.equal(count(folders).agents, 1);
});

test("10,000 agents and 10,000 broken files are all there, in order, in short closed groups", () => {
  const names = Array.from({ length: 10_000 }, (_, number) => `a${number}`);
  const agents = names.map((name) => definition(name)).reverse();
  const diagnostics = names.map((name) => diagnostic(`x${name}`, "error", "syntax"));
  const groups = buildRows([folder(tool(agents, [...diagnostics, diagnostic("a9999", "warning", "unknown-field")]))])[0]
    ?.children;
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
