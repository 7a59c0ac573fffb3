import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { Agents } from "../../docs/plugins/node/subagentd.mjs";

const command = process.env.SUBAGENTD_COMMAND;
const agents = new Agents({ workspace: process.cwd() }, command);
const broken = `${process.cwd()}/.vtcode/agents/broken.md`;

async function reaches(names) {
  while (agents.effective.map((agent) => agent.name).join() !== names) await once(agents, "change");
}

await reaches("fine");
assert.equal(agents.diagnostics.get(broken)[0].code, "syntax");
assert.equal((await agents.call("get", { name: "fine" })).definition.prompt, "Look around.");
await assert.rejects(agents.call("get", { name: "fien" }), { code: -32001, data: { suggestions: ["fine"] } });

const long = "é😀".repeat(100_000); // arrives in many chunks, cut inside characters
writeFileSync(broken, `---\nname: broken\ndescription: ${long}\n---\n`);
await reaches("broken,fine");
assert.deepEqual([agents.effective[0].description === long, agents.diagnostics.size], [true, 0]);

execFileSync(command, ["stop"]);
rmSync(".vtcode/agents/fine.md");
await reaches("broken");
agents.dispose();
console.log("all steps passed");
