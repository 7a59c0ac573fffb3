// What the daemon has said, as plain data, and the facts that the tree, the status bar and the picker all draw from it.

import { homedir } from "node:os";
import type { Agents, Definition, Diagnostic, Host, HostSources } from "../../node/subagentd.mjs";

export type ToolView = Pick<Agents, "definitions" | "diagnostics">;

export interface ToolState {
  name: string;
  title: string;
  host?: Host | undefined;
  sources: HostSources;
  /** Absent for a tool that is not in use, and until its first snapshot. */
  view?: ToolView | undefined;
  error?: string | undefined;
}

export interface FolderState {
  name: string;
  /** Absent in a window with no folder, which shows the user level alone. */
  path: string | undefined;
  /** Every tool that the daemon knows, in use or not. Empty until it has answered. */
  tools: ToolState[];
  /** Those that are no tool's own, such as a mistake in `.subagentd.toml`. Each tool's view repeats them. */
  diagnostics: Diagnostic[];
  error?: string | undefined;
}

export interface Counts {
  agents: number;
  errors: number;
  warnings: number;
}

export function diagnosticsOf(view: ToolView | undefined): Diagnostic[] {
  return [...(view?.diagnostics.values() ?? [])].flat();
}

export function isProblem(diagnostic: Diagnostic): boolean {
  return !diagnostic.ignored && diagnostic.severity !== "info";
}

export function stopsTool(diagnostic: Diagnostic): boolean {
  return diagnostic.code === "host-fails";
}

/** Ignoring the diagnostic hides the finding, but the tool still loads nothing. */
export function loadsNothing(tool: ToolState): boolean {
  return diagnosticsOf(tool.view).some(stopsTool);
}

/** The agents that the tool really loads, apart from its built-in ones. */
export function loadedAgents(tool: ToolState): Definition[] {
  const definitions = loadsNothing(tool) ? [] : [...(tool.view?.definitions.values() ?? [])];
  return definitions.filter(({ state, scope }) => state === "effective" && scope !== "builtin");
}

/** An agent or a problem that several tools or folders share counts once. */
export function count(folders: FolderState[]): Counts {
  const tools = folders.flatMap((folder) => folder.tools);
  const problems = [
    ...folders.flatMap((folder) => folder.diagnostics),
    ...tools.flatMap((tool) => diagnosticsOf(tool.view)),
  ].filter(isProblem);
  const distinct = (severity: string) =>
    new Set(
      problems
        .filter((one) => one.severity === severity)
        .map(({ path, range, message }) => JSON.stringify([path, range, message])),
    ).size;
  return {
    agents: new Set(tools.flatMap(loadedAgents).map(({ id }) => id)).size,
    errors: distinct("error"),
    warnings: distinct("warning"),
  };
}

export function isBelow(path: string, folder: string): boolean {
  return path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** Relative to the workspace folder, or else to the home folder. */
export function shortPath(path: string, folder: string | undefined): string {
  if (folder && isBelow(path, folder)) return path.slice(folder.length).replace(/^\//, "");
  const home = homedir();
  return home !== "/" && isBelow(path, home) ? `~${path.slice(home.length)}` : path;
}

export function plural(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
