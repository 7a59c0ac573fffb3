// The rows for one tool's files: its agents, the copies that they shadow, and the files that it does not load.

import { basename, dirname } from "node:path";
import type { Definition, Diagnostic } from "../../node/subagentd.mjs";
import { type Row, sorted } from "./rows.js";
import { diagnosticsOf, isProblem, shortPath, stopsTool, type ToolView } from "./state.js";

export interface FileRows {
  problems: Row[];
  agents: Row[];
  builtIns: Row[];
}

export function fileRows(view: ToolView, folder: string | undefined): FileRows {
  const definitions = [...view.definitions.values()];
  const diagnostics = diagnosticsOf(view);
  const stopped = diagnostics.some(stopsTool);
  const { attached, loose } = attach(
    diagnostics.filter((one) => isProblem(one) && !stopsTool(one)),
    definitions,
  );
  const copies = groupBy(definitions, (one) => one.shadowed_by);
  const winners = definitions.filter((one) => one.state === "effective");
  const copyRows = (winner: Definition) =>
    sorted(copies.get(winner.id)?.map((copy) => copyRow(copy, attached.get(copy) ?? [], folder)) ?? []);
  const row = (winner: Definition) => agentRow(winner, attached.get(winner) ?? [], stopped, folder, copyRows(winner));
  return {
    problems: problemRows(loose, folder),
    agents: sorted(winners.filter((one) => one.scope !== "builtin").map(row)),
    builtIns: sorted(winners.filter((one) => one.scope === "builtin").map(row)),
  };
}

/** For diagnostics that belong to no definition. */
export function problemRows(diagnostics: Diagnostic[], folder: string | undefined): Row[] {
  return sorted(byAgent(diagnostics).map((group) => problemRow(group, folder)));
}

/** An agent that can run commands can write through them, so only `read` alone is "read-only". */
export function accessText(access: Definition["access"]): string {
  if (access === null) return "access unknown";
  if (access.length === 0) return "no file or shell access";
  return access.join() === "read" ? "read-only" : access.join(", ");
}

type Group<Item> = [Item, ...Item[]];

function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Group<Item>> {
  const groups = new Map<Key, Group<Item>>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** A config file can define several agents, so a diagnostic belongs to a definition by its path and its name. */
function attach(diagnostics: Diagnostic[], definitions: Definition[]) {
  const atPath = groupBy(definitions, (one) => one.path);
  const attached = groupBy(diagnostics, ({ path, name, severity }) => {
    const here = atPath.get(path) ?? [];
    const isAboutOnlyAgent = name === null && here.length === 1 && severity !== "error";
    return isAboutOnlyAgent ? here[0] : here.find((one) => one.name === name);
  });
  return { attached, loose: attached.get(undefined) ?? [] };
}

/** One group for each file, or for each agent in a file that names several. */
function byAgent(diagnostics: Diagnostic[]): Group<Diagnostic>[] {
  return [...groupBy(diagnostics, (one) => one.path).values()].flatMap((ofFile) => {
    const names = new Set(ofFile.flatMap((one) => one.name ?? []));
    return names.size > 1 ? [...groupBy(ofFile, (one) => one.name).values()] : [ofFile];
  });
}

function scopeText({ scope, plugin }: Definition): string {
  return plugin ? `plugin ${plugin}` : scope === "builtin" ? "built-in" : scope;
}

function toneOf(diagnostics: Diagnostic[]): "error" | "warning" | undefined {
  return diagnostics.some((one) => one.severity === "error") ? "error" : diagnostics[0] && "warning";
}

function agentRow(
  agent: Definition,
  problems: Diagnostic[],
  stopped: boolean,
  folder: string | undefined,
  children: Row[] = [],
): Row {
  const { id, name, path, description } = agent;
  const cannotStart = problems.some((one) => one.code === "cannot-start");
  const verdict = stopped ? "not loaded" : cannotStart ? "cannot start" : accessText(agent.access);
  return {
    key: id,
    label: name,
    description: [scopeText(agent), verdict].filter(Boolean).join(" · "),
    tooltip: [description, path, ...problems.map((one) => one.message)],
    icon: toneOf(problems) ?? "hubot",
    tone: toneOf(problems) ?? (stopped ? "muted" : undefined),
    place: path ? { path, folder, name, position: problems[0]?.range?.start } : undefined,
    children,
  };
}

function copyRow(copy: Definition, problems: Diagnostic[], folder: string | undefined): Row {
  const fate = copy.merged_in.length ? "merged" : "shadowed";
  return {
    ...agentRow(copy, problems, false, folder),
    description: [fate, scopeText(copy), copy.path && shortPath(copy.path, folder)].filter(Boolean).join(" · "),
    icon: "layers",
    tone: toneOf(problems) ?? "muted",
  };
}

function problemRow(problems: Group<Diagnostic>, folder: string | undefined): Row {
  const reason =
    problems.find((one) => one.severity === "error") ??
    problems.find((one) => one.code === "inactive" || one.code === "misplaced") ??
    problems[0];
  const { path, name, code, severity, message, range } = reason;
  const verdict = severity === "error" ? "not loaded" : code === "inactive" || code === "misplaced" ? code : "warning";
  return {
    key: JSON.stringify([path, name]),
    label: path ? fileLabel(path, name) : (name ?? code),
    description: `${verdict} · ${message}`,
    tooltip: [path, ...problems.map((one) => one.message)],
    icon: verdict === "inactive" ? "circle-slash" : severity,
    tone: toneOf(problems),
    place: path ? { path, folder, position: range?.start, name: name ?? undefined } : undefined,
  };
}

/** The file's name, and the agent's too where the file's does not give it, as with `AGENTS.md` or `config.toml`. */
function fileLabel(path: string, name: string | null): string {
  const file = basename(path);
  if (!name || file.startsWith(`${name}.`)) return file;
  return basename(dirname(path)) === name ? `${name}/${file}` : `${name} (${file})`;
}
