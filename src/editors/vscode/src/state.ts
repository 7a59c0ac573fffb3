// What the daemon has said, as plain data, and the sums that the tree and the status bar draw from it.

import { homedir } from "node:os";
import { extname } from "node:path";
import type { Checked, Definition, Diagnostic, Host, Sources } from "../../node/subagentd.mjs";

/** The daemon's answer for the whole project around a workspace folder. */
export interface Project {
  /** Those that no tool loads too. */
  definitions: Definition[];
  diagnostics: ReadonlyMap<string | null, Diagnostic[]>;
  sources: Sources;
  checked: Checked;
  hosts: Host[];
}

export interface FolderState {
  name: string;
  /** Absent in a window with no folder, which shows the user level alone. */
  path: string | undefined;
  /** Absent until the daemon has answered. */
  project: Project | undefined;
  error?: string | undefined;
}

export interface Counts {
  agents: number;
  errors: number;
  warnings: number;
}

export function isProblem(diagnostic: Diagnostic): boolean {
  return !diagnostic.ignored && diagnostic.severity !== "info";
}

export function titleOf(host: string, hosts: Host[]): string {
  return hosts.find(({ name }) => name === host)?.title ?? host;
}

/** What several folders share, such as the user's own files, counts once. */
export function count(projects: Project[]): Counts {
  const loaded = projects
    .flatMap(({ definitions }) => definitions)
    .filter(({ verdicts }) => Object.values(verdicts).some(({ outcome }) => outcome === "loads"));
  const problems = projects.flatMap(({ checked }) => checked.diagnostics).filter(isProblem);
  const distinct = (severity: string) =>
    new Set(problems.filter((one) => one.severity === severity).map((one) => JSON.stringify(one))).size;
  return { agents: new Set(loaded.map(({ id }) => id)).size, errors: distinct("error"), warnings: distinct("warning") };
}

/** In the words of `check`. */
export function tally(files: number, diagnostics: Diagnostic[]): string {
  const problems = ["error", "warning"].flatMap((severity) => {
    const number = diagnostics.filter((one) => isProblem(one) && one.severity === severity).length;
    return number > 0 ? plural(number, severity) : [];
  });
  return [plural(files, "agent file"), ...problems].join(", ");
}

/** The endings of the files that can matter to some tool, in use or not. */
export function suffixesOf(projects: Project[]): string[] {
  const sources = projects.flatMap((project) => Object.values(project.sources.hosts));
  const endings = sources.flatMap(({ suffixes, settings }) => [...suffixes, ...settings.map((path) => extname(path))]);
  return [...new Set(endings)].filter((ending) => /^[.\w]+$/.test(ending));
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

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map(items.map((item): [Key, Item[]] => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item))?.push(item);
  return groups;
}
