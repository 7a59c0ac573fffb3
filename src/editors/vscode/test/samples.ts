// The daemon's answers for a made-up tool, since the extension must not depend on knowing any real one.

import { basename } from "node:path";
import type { Definition, Diagnostic } from "../../node/subagentd.mjs";
import type { FolderState, ToolState } from "../src/state.js";

export const AGENTS = "/ws/.tool/agents";

export function definition(name: string, fields: Partial<Definition> = {}): Definition {
  const path = `${AGENTS}/${name}.md`;
  const unset = { shadowed_by: null, plugin: null, model: null, tools: null, hosts: {}, description: "" };
  const unjudged = { verdicts: {}, unit: null, access: null, merged_in: [] };
  return {
    ...unset,
    ...unjudged,
    id: name,
    name,
    state: "effective",
    scope: "project",
    path,
    real_path: path,
    ...fields,
  };
}

export function diagnostic(
  name: string,
  severity: Diagnostic["severity"],
  code: string,
  fields: Partial<Diagnostic> = {},
): Diagnostic {
  const path = `${AGENTS}/${name}.md`;
  return { host: "tool", path, name, severity, code, message: `About ${code}`, range: null, ignored: false, ...fields };
}

export function tool(definitions: Definition[], diagnostics: Diagnostic[] = []): ToolState {
  const byPath = new Map<string | null, Diagnostic[]>();
  for (const one of diagnostics) byPath.set(one.path, [...(byPath.get(one.path) ?? []), one]);
  return {
    name: "tool",
    title: "Tool",
    sources: {
      in_use: true,
      searched: [{ path: AGENTS, scope: "project", exists: true }],
      settings: [],
      suffixes: [".md"],
    },
    view: { definitions: new Map(definitions.map((one) => [one.id, one])), diagnostics: byPath },
  };
}

export function folder(state: ToolState, path = "/ws"): FolderState {
  return { name: basename(path), path, tools: [state], diagnostics: [] };
}
