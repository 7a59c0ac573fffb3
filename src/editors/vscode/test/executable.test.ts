import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { candidates, locate } from "../src/executable.js";

test("PATH comes first, and nothing is looked for relative to the current folder", () => {
  const env = { HOME: "/home/me", PATH: ".::node_modules/.bin:/usr/bin" };
  assert.deepEqual(candidates("", env).slice(0, 2), ["/usr/bin/subagentd", "/home/me/.local/bin/subagentd"]);
  assert.deepEqual(candidates("./planted", env), []);
});

test("a path in the setting is the only candidate", () => {
  assert.deepEqual(candidates("~/venv/bin/subagentd", { HOME: "/home/me" }), ["/home/me/venv/bin/subagentd"]);
});

test("uv's copy is found past a folder and a file that cannot run, and a wrong setting is named with its fault", async (context) => {
  const home = mkdtempSync(join(tmpdir(), "subagentd-"));
  context.after(() => {
    rmSync(home, { recursive: true });
  });
  const installed = join(home, ".local/share/uv/tools/subagentd/bin/subagentd");
  for (const path of [dirname(installed), join(home, ".local/bin/subagentd")]) mkdirSync(path, { recursive: true });
  writeFileSync(join(home, "subagentd"), "", { mode: 0o644 });
  writeFileSync(installed, "", { mode: 0o755 });
  const found = await locate("", { HOME: home, PATH: home });
  assert.equal("path" in found && found.path, installed);

  for (const [setting, fault] of Object.entries({
    "~/typo": "does not exist.",
    "~/.local": "is a folder. Name the command inside it.",
    "~/subagentd": "is not executable.",
    "bin/subagentd": "is a relative path. Start it with / or ~/.",
    subagent: "is not on PATH, nor where pipx and uv install commands.",
  })) {
    assert.deepEqual(await locate(setting, { HOME: home }), { problem: `"${setting}" ${fault}` });
  }
});
