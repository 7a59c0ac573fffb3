import assert from "node:assert/strict";
import { test } from "node:test";
import { reportedPatterns, searchPatterns } from "../src/selector.js";
import { AGENTS, definition, diagnostic, folder, tool } from "./samples.js";

test("patterns cover searched folders, single files and settings, and only a dot-folder counts in nested packages", () => {
  const searched = [AGENTS, "/ws/agents", "/home/[me]/one.md"].map((path) => ({ path, scope: "user", exists: false }));
  const sources = { in_use: false, searched, settings: ["/ws/tool.json"], suffixes: [".md"] };
  const roots = ["**/.tool/agents", "/ws/agents", "/home/?me?/one.md"];
  assert.deepEqual(searchPatterns([folder({ ...tool([]), sources })]), [
    ...roots,
    ...roots.map((root) => `${root}/**/*.md`),
    "/ws/tool.json",
  ]);
});

test("a file elsewhere is selected only if the daemon has reported on it", () => {
  const misplaced = diagnostic("b", "warning", "misplaced", { path: "/ws/.tool/agent/b.md" });
  const state = tool([definition("a", { real_path: "/dotfiles/a.md" })], [misplaced]);
  const open = ["/ws/.tool/agent/b.md", "/dotfiles/a.md", "/ws/README.md"];
  assert.deepEqual(reportedPatterns([folder(state)], open), open.slice(0, 2));
});
