// The tree as plain data: folders, their units, the tools in each, and each tool's verdicts. tree.ts shows it.

import { basename, relative } from "node:path";
import type { Host, HostSources, Unit } from "../../node/subagentd.mjs";
import { ACCESS_FILTERS } from "./access.js";
import { agentRows, type Judged, judged, otherFileRows, toneOf } from "./agentRows.js";
import { errorRow, folderRows, grouped, LOADING, type Row, sorted } from "./rows.js";
import { type FolderState, groupBy, isBelow, isProblem, plural, type Project } from "./state.js";
import { shortPath, tally, titleOf } from "./state.js";

export interface Filter {
  host?: string | undefined;
  access?: keyof typeof ACCESS_FILTERS | undefined;
}

export function buildRows(folders: FolderState[], filter: Filter = {}): Row[] {
  return folderRows(folders, ({ project, path, error }) => ({
    description: project ? tally(project.checked.files, project.checked.diagnostics) : "",
    children: error ? [errorRow(error)] : project ? projectRows(project, path, filter) : [LOADING],
  }));
}

/** What stands above the tree. It has no text from a file, because the editor would make links of it. */
export function notices(projects: Project[], { host, access }: Filter = {}): string[] {
  const [first, second] = projects;
  if (!first) return [];
  const fatal = projects.flatMap(({ checked }) => checked.diagnostics).filter((one) => one.code === "host-fails");
  const stopped = new Set(fatal.filter(isProblem).map((one) => titleOf(one.host, first.hosts)));
  const chosen = [host && titleOf(host, first.hosts), access].filter(Boolean);
  return [
    ...(second ? [] : [`${tally(first.checked.files, first.checked.diagnostics)}.`]),
    ...[...stopped].map((title) => `A file stops ${title}.`),
    ...(chosen.length > 0 ? [`Showing only: ${chosen.join(", ")}.`] : []),
  ];
}

function projectRows(project: Project, folder: string | undefined, { host, access }: Filter): Row[] {
  const others = access ? [] : grouped(otherFileRows(project, folder, host), "other files");
  if (project.definitions.length === 0) return [...others, emptyRow(project, folder)];

  const kept = judged(project)
    .filter((one) => !host || one.host === host)
    .filter(({ verdict }) => !access || (verdict.outcome === "loads" && ACCESS_FILTERS[access](verdict)));
  const [root, ...units] = project.sources.units;
  // The user's own agents have no unit, and are shown with the root's.
  const byUnit = groupBy(kept, ({ definition }) => definition.unit ?? root?.path);
  const nested = units.flatMap((unit) => {
    const inside = byUnit.get(unit.path);
    return inside ? unitRow(unit, inside, project, folder) : [];
  });
  const rows = [
    ...others,
    ...toolRows(byUnit.get(root?.path) ?? [], project, folder),
    ...grouped(sorted(nested), "folders"),
  ];
  return rows.length > 0 ? rows : [{ key: "none", label: "No agent matches the filter", icon: "filter" }];
}

function unitRow({ path, kind }: Unit, inside: Judged[], project: Project, folder: string | undefined): Row {
  const files = new Set(inside.map(({ definition }) => definition.real_path)).size;
  const problems = [...new Set(inside.flatMap(({ diagnostics }) => diagnostics))].filter(isProblem);
  return {
    key: `${kind} ${path}`,
    label: relative(project.sources.units[0]?.path ?? "/", path),
    description: `${kind} · ${tally(files, problems)}`,
    icon: { package: "package", plugin: "plug", collection: "library" }[kind],
    tone: toneOf(problems),
    children: toolRows(inside, project, folder),
  };
}

function toolRows(all: Judged[], { hosts }: Project, folder: string | undefined): Row[] {
  const byHost = groupBy(all, ({ host }) => host);
  return hosts.flatMap((host): Row[] => {
    const own = byHost.get(host.name);
    if (!own) return [];
    const { unloaded, agents } = agentRows(own, folder);
    const summary = [
      plural(agents.length, "agent"),
      unloaded.length > 0 && `${unloaded.length.toLocaleString("en")} not loaded`,
      host.evidence === "sdk" && "rules from its SDK",
    ];
    const description = summary.filter(Boolean).join(" · ");
    const children = [...grouped(unloaded, "not loaded"), ...grouped(agents, "agents")];
    return [{ key: host.name, label: host.title, description, tooltip: [evidenceText(host)], icon: "tools", children }];
  });
}

function evidenceText({ title, version, evidence }: Host): string {
  const basis = {
    run: "were checked by running it",
    source: "were read from its source",
    sdk: "are those of its SDK, and the editor may differ",
  };
  return `The rules for ${title} (${version}) ${basis[evidence]}.`;
}

/** The tools in use are first. */
function emptyRow({ sources, hosts }: Project, folder: string | undefined): Row {
  const tools = Object.entries(sources.hosts).sort(([, a], [, b]) => Number(b.in_use) - Number(a.in_use));
  const children = tools.map(([key, own]) => {
    const places = placeRows(own, folder);
    return { key, label: titleOf(key, hosts), description: places[0]?.label ?? "", children: places, collapsed: true };
  });
  return { key: "empty", label: "No agents yet. They go in:", icon: "info", children };
}

/** Where a person can put an agent for this tool. The workspace's `agents` folder is first, whatever its rank. */
function placeRows({ searched, settings }: HostSources, folder: string | undefined): Row[] {
  const places = searched.filter(
    ({ path, scope }) => (scope === "project" || scope === "user") && !settings.includes(path),
  );
  const fit = ({ path }: { path: string }) =>
    (folder && isBelow(path, folder) ? 2 : 0) + (basename(path) === "agents" ? 1 : 0);
  const rows = places
    .sort((a, b) => fit(b) - fit(a))
    .map(({ path, scope }): Row => {
      return { key: path, label: shortPath(path, folder), description: scope, tooltip: [path], icon: "folder" };
    });
  return [...new Map(rows.map((row) => [row.key, row])).values()];
}
