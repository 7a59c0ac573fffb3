// The answer of `subagentd diff --json` as rows. docs/commands.md describes its fields.

import { join } from "node:path";
import type { Host } from "../../node/subagentd.mjs";
import { grouped, type Row } from "./rows.js";
import { titleOf } from "./state.js";

interface Difference {
  phrase: string;
  line: { path: string; number: number; side: "before" | "after"; text: string | null; note: string } | null;
}

export interface Change {
  kind: string;
  name: string | null;
  path: string | null;
  previous_path: string | null;
  unit: string;
  hosts: string[];
  widens: boolean;
  reason: string;
  gained: Difference[];
  lost: Difference[];
  fields: string[];
}

export interface Report {
  root: string;
  changes: Change[];
}

const KINDS: Record<string, string> = { stopped: "stopped loading", replaced: "wins now", text: "only text changed" };

export function changeRows({ root, changes }: Report, hosts: Host[]): Row[] {
  if (changes.length === 0) return [{ key: "none", label: "No agent changed since HEAD", icon: "check" }];
  return [true, false].flatMap((widens): Row[] => {
    const rows = changes.filter((one) => one.widens === widens).map((one) => changeRow(one, root, hosts));
    const label = widens ? "Widenings" : "Other changes";
    return rows.length > 0 ? [{ key: label, label, children: grouped(numbered(rows), "changes") }] : [];
  });
}

/** Nothing else tells two changes of one agent apart. */
function numbered(rows: Row[]): Row[] {
  return rows.map((row, index) => ({ ...row, key: `${index} ${row.key}` }));
}

function changeRow(change: Change, root: string, hosts: Host[]): Row {
  const { kind, name, path, previous_path, unit, widens, reason, fields } = change;
  const label = name ?? (kind === "scope" ? "What gets checked" : "Every agent");
  const tools = change.hosts.map((host) => titleOf(host, hosts)).join(", ");
  const place =
    path && kind !== "removed" ? { path: join(root, path), folder: root, name: name ?? undefined } : undefined;
  const detail = (verb: "gained" | "lost", { phrase, line }: Difference): Row => {
    const source = line && `${line.side === "before" ? "old " : ""}${line.path}:${line.number}`;
    const position = { line: (line?.number ?? 1) - 1, character: 0 };
    return {
      key: verb,
      label: `${verb} ${phrase}`,
      description: source ?? "",
      tooltip: [`${verb} ${phrase}`, source, line?.text ?? line?.note],
      icon: verb === "gained" ? "add" : "remove",
      place: line?.side === "after" ? { path: join(root, line.path), folder: root, position } : place,
    };
  };
  const notes = [reason, fields.length > 0 && `changed ${fields.join(", ")}`].flatMap((note) => (note ? note : []));
  return {
    key: label,
    label,
    description: [KINDS[kind] ?? kind, tools, unit !== "." && unit].filter(Boolean).join(" · "),
    tooltip: [path ?? "Built in", previous_path && `Before: ${previous_path}`, tools],
    icon: widens ? "warning" : "diff",
    tone: widens ? "warning" : undefined,
    place,
    collapsed: !widens,
    children: numbered([
      ...change.gained.map((one) => detail("gained", one)),
      ...change.lost.map((one) => detail("lost", one)),
      ...notes.map((note) => ({ key: "note", label: note, tooltip: [note], icon: "info", place })),
    ]),
  };
}
