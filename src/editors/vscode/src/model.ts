// The tree as plain data: folders, the tools in use in each, and what each tool says. tree.ts hands it to VS Code.

import { basename } from "node:path";
import type { Diagnostic } from "../../node/subagentd.mjs";
import { fileRows, problemRows } from "./agentRows.js";
import { grouped, type Row, sorted } from "./rows.js";
import { diagnosticsOf, isBelow, isProblem, loadsNothing, plural, shortPath, stopsTool } from "./state.js";
import type { FolderState, ToolState } from "./state.js";

const LOADING: Row = { key: "loading", label: "Loading…", icon: "loading~spin" };

export function buildRows(folders: FolderState[]): Row[] {
  if (folders.length === 1) return folders.flatMap(folderRows);
  return folders.map((folder) => ({
    key: folder.path ?? "",
    label: folder.name,
    tooltip: [folder.path],
    icon: "root-folder",
    children: folderRows(folder),
  }));
}

/** The titles of the tools that a file stops from loading any agents. */
export function stoppedTools(folders: FolderState[]): string[] {
  const stopped = folders.flatMap((folder) => folder.tools).filter((tool) => fatalProblems(tool).length > 0);
  return [...new Set(stopped.map((tool) => tool.title))];
}

function fatalProblems(tool: ToolState): Diagnostic[] {
  return diagnosticsOf(tool.view).filter((one) => stopsTool(one) && isProblem(one));
}

function errorRow(message: string): Row {
  return { key: "error", label: message, tooltip: [message], icon: "error", tone: "error" };
}

function folderRows({ path, tools, diagnostics, error }: FolderState): Row[] {
  if (error) return [errorRow(error)];
  if (tools.length === 0) return [LOADING];
  const shared = problemRows(diagnostics.filter(isProblem), path);
  const inUse = tools.filter((tool) => tool.sources.in_use);
  return [
    ...shared,
    ...(inUse.length > 0 ? inUse.map((tool) => toolRow(tool, path, shared)) : [unusedRow(tools, path)]),
  ];
}

function emptyRow(children: Row[]): Row {
  return { key: "empty", label: "No agents yet. They go in:", icon: "info", children };
}

function unusedRow(tools: ToolState[], folder: string | undefined): Row {
  const children = tools.map((tool) => {
    const places = placeRows(tool, folder);
    return {
      key: tool.name,
      label: tool.title,
      description: places[0]?.label ?? "",
      children: places,
      collapsed: true,
    };
  });
  return emptyRow(children);
}

/** `shared` are the rows that the folder already shows. */
function toolRow(tool: ToolState, folder: string | undefined, shared: Row[]): Row {
  const row: Row = { key: tool.name, label: tool.title, tooltip: [evidenceText(tool)], icon: "tools" };
  if (!tool.view) return { ...row, children: [tool.error ? errorRow(tool.error) : LOADING] };

  const { problems, agents, builtIns } = fileRows(tool.view, folder);
  const own = problems.filter(({ key }) => !shared.some((other) => other.key === key));
  const fatal = fatalRows(tool, folder);
  const children = [...grouped(fatal, "fatal errors"), ...grouped(own, "problems"), ...grouped(agents, "agents")];
  if (children.length === 0) children.push(emptyRow(placeRows(tool, folder)));
  if (builtIns.length > 0) {
    const description = plural(builtIns.length, "agent");
    children.push({
      key: "built-in",
      label: "Built-in",
      description,
      icon: "library",
      children: builtIns,
      collapsed: true,
    });
  }
  const summary = [
    loadsNothing(tool) ? "loads no agents" : plural(agents.length, "agent"),
    tool.host?.evidence === "sdk" && "rules from its SDK",
  ];
  const alarm = fatal.length > 0 && ({ icon: "error", tone: "error" } as const);
  return { ...row, ...alarm, description: summary.filter(Boolean).join(" · "), children };
}

function evidenceText({ title, host }: ToolState): string {
  if (!host) return title;
  const basis = {
    run: "were checked by running it",
    source: "were read from its source",
    sdk: "are those of its SDK, and the editor may differ",
  };
  return `The rules for ${title} (${host.version}) ${basis[host.evidence]}.`;
}

function fatalRows(tool: ToolState, folder: string | undefined): Row[] {
  const byPath = new Map(fatalProblems(tool).map((one) => [one.path, one]));
  const rows = [...byPath].map(([path, fatal]): Row => {
    const cause = tool.view?.diagnostics.get(path)?.find((one) => one.severity === "error" && !stopsTool(one));
    return {
      key: `fatal ${path}`,
      label: path ? `Stopped by ${basename(path)}` : "Stopped",
      description: fatal.message,
      tooltip: [fatal.message],
      icon: "stop-circle",
      tone: "error",
      place: path ? { path, folder, position: (cause ?? fatal).range?.start } : undefined,
    };
  });
  return sorted(rows);
}

/** Where a person can put an agent for this tool. The workspace's `agents` folder is first, whatever its rank. */
function placeRows({ sources }: ToolState, folder: string | undefined): Row[] {
  const places = sources.searched.filter(
    ({ path, scope }) => (scope === "project" || scope === "user") && !sources.settings.includes(path),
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
