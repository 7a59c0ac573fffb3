// Which files the language server is sent: path patterns made from where the daemon says that each tool looks.
// Not by language, since VS Code and other extensions give agent files languages of their own.

import { relative } from "node:path";
import { type FolderState, isBelow, type ToolState } from "./state.js";

/** These globs have no escape character, so each special one is matched by the wildcard for one character. */
function literal(path: string): string {
  return path.replace(/[*?[\]{}]/g, "?");
}

function patternsOfTool({ sources }: ToolState, folder: string | undefined): string[] {
  // A tool's dot-folder also counts in a nested package, where the language server looks from that package.
  const anchored = (path: string) => {
    const inside = folder && isBelow(path, folder) ? relative(folder, path) : "";
    return inside.startsWith(".") ? `**/${literal(inside)}` : literal(path);
  };
  const searched = sources.searched.map(({ path }) => anchored(path));
  return [
    ...searched, // one can be a single file
    ...searched.flatMap((root) => sources.suffixes.map((suffix) => `${root}/**/*${literal(suffix)}`)),
    ...sources.settings.map(anchored),
  ];
}

/** Tools that are not in use count too, so that a tool's first agent is checked as it is typed. */
export function searchPatterns(folders: FolderState[]): string[] {
  return [...new Set(folders.flatMap(({ tools, path }) => tools.flatMap((tool) => patternsOfTool(tool, path))))];
}

/** For those of `paths` that the daemon has reported on: a misplaced file, or the target of a link. */
export function reportedPatterns(folders: FolderState[], paths: string[]): string[] {
  if (paths.length === 0) return [];
  const views = folders.flatMap(({ tools }) => tools.flatMap(({ view }) => view ?? []));
  const wanted = new Set<string | null>(paths);
  const reported = views.flatMap(({ definitions, diagnostics }) => [
    ...paths.filter((path) => diagnostics.has(path)),
    ...[...definitions.values()].flatMap((one) => (one.real_path && wanted.has(one.real_path) ? one.real_path : [])),
  ]);
  return [...new Set(reported)].map(literal);
}
