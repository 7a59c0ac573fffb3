import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";

const { Agents, Connection } = await import(process.argv[2]);
const command = process.env.SUBAGENTD_COMMAND;
const agents = new Agents({ workspace: process.cwd() }, command);
const broken = `${process.cwd()}/.vtcode/agents/broken.md`;

async function reaches(names) {
  while (agents.effective.map((agent) => agent.name).join() !== names) await once(agents, "change");
}

await reaches("fine,moved");
assert.equal(agents.diagnostics.get(broken)[0].code, "syntax");
assert.equal(agents.unloaded.get(broken)[0].verdicts.vtcode.outcome, "rejected");
assert.equal((await agents.call("get", { name: "fine" })).definition.prompt, "Look around.");
await assert.rejects(agents.call("get", { name: "fien" }), { code: -32001, data: { suggestions: ["fine"] } });

const long = "é😀".repeat(100_000); // arrives in many chunks, cut inside characters
writeFileSync(broken, `---\nname: broken\ndescription: ${long}\n---\n`);
await reaches("broken,fine,moved");
assert.deepEqual([agents.effective[0].description === long, agents.diagnostics.size, agents.unloaded.size], [true, 0, 0]);

execFileSync(command, ["stop"]);
rmSync(".vtcode/agents/fine.md");
await reaches("broken,moved");
agents.dispose();

const connection = new Connection(command);
const [claude, vtcode] = ["claude", "vtcode"].map((host) => new Agents({ workspace: process.cwd(), host }, connection));
await Promise.all([once(claude, "change"), once(vtcode, "change")]);
assert.deepEqual(Object.keys(connection.env), connection.status.variables);
rmSync(broken);
await once(vtcode, "change");
const names = (view) => view.effective.filter((agent) => agent.path).map((agent) => agent.name);
assert.deepEqual([names(claude), names(vtcode)], [["moved"], []]);

vtcode.dispose();
assert.equal((await connection.request("status")).stats.subscriptions, 1);
const [refusal] = await once(new Agents({ workspace: "relative" }, connection), "trouble");
assert.deepEqual([refusal.code, claude.live], [-32602, true]);
connection.dispose();
await once(connection, "disconnect");
assert.equal(claude.live, false);
console.log("all steps passed");
