import assert from "node:assert/strict";
import { test } from "node:test";
import { type Change, changeRows } from "../src/changeRows.js";
import { paced } from "../src/pacing.js";
import { outline, TOOL } from "./samples.js";

function change(name: string, fields: Partial<Change>): Change {
  const unset = { previous_path: null, unit: ".", widens: false, reason: "", gained: [], lost: [], fields: [] };
  return { ...unset, kind: "changed", name, path: `${name}.md`, hosts: ["tool"], ...fields };
}

test("widenings are first, and a gain opens the line that caused it, if that line still exists", () => {
  const line = { path: "settings.json", number: 4, side: "after", text: null, note: "" } as const;
  const gained = [
    { phrase: "run", line },
    { phrase: "write", line: { ...line, side: "before" } },
  ] as Change["gained"];
  const changes = [
    change("a", { kind: "text", fields: ["prompt"] }),
    change("b", { widens: true, gained, unit: "web" }),
  ];
  const rows = changeRows({ root: "/ws", changes }, [TOOL]);
  assert.deepEqual(outline(rows), [
    "Widenings",
    "  b | changed · Tool · web",
    "    gained run | settings.json:4",
    "    gained write | old settings.json:4",
    "Other changes",
    "  a | only text changed · Tool",
    "    changed prompt",
  ]);
  const places = rows[0]?.children?.[0]?.children?.map(({ place }) => `${place?.path} ${place?.position?.line}`);
  assert.deepEqual(places, ["/ws/settings.json 3", "/ws/b.md undefined"]);
});

test("a burst causes one run, and a call during a run one more", async () => {
  let runs = 0;
  await new Promise<void>((done) => {
    const ask = paced(1, () => {
      if (++runs === 1) ask();
      else setTimeout(done, 30);
      return Promise.resolve();
    });
    for (let call = 0; call < 100; call++) ask();
  });
  assert.equal(runs, 2);
});
