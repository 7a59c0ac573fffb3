// The daemon's answers for a made-up tool, since the extension must not depend on knowing any real one.

import { basename } from "node:path";
import type { Definition, Diagnostic, Host, Verdict } from "../../node/subagentd.mjs";
import type { Row } from "../src/rows.js";
import { type FolderState, groupBy, type Project } from "../src/state.js";

export const AGENTS = "/ws/.tool/agents";
export const TOOL: Host = { name: "tool", title: "Tool", version: "1", evidence: "run", merges: false };

export function verdict(fields: Partial<Verdict> = {}): Verdict {
  const plain = { reason: "", code: null, decided_by: null, winner: null, programs: [], unknown_tools: [] };
  return { outcome: "loads", access: ["read"], ...plain, ...fields };
}

export function definition(name: string, judged: Partial<Verdict> = {}, fields: Partial<Definition> = {}): Definition {
  const path = fields.path ?? `${AGENTS}/${name}.md`;
  const unset = { shadowed_by: null, plugin: null, model: null, tools: null, access: null, hosts: {}, merged_in: [] };
  const place = { scope: "project", unit: "/ws", path, real_path: path };
  const verdicts = { tool: verdict(judged) };
  return { ...unset, ...place, id: name, name, description: "", state: "effective", verdicts, ...fields };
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

export function project(definitions: Definition[], diagnostics: Diagnostic[] = []): Project {
  const searched = ["/user/agents", "/ws/.tool/modes", AGENTS].map((path) => ({
    path,
    scope: "project",
    exists: true,
  }));
  return {
    definitions,
    diagnostics: groupBy(diagnostics, ({ path }) => path),
    sources: {
      hosts: { tool: { in_use: true, searched, settings: ["/ws/tool.json"], suffixes: [".md"] } },
      units: [
        { path: "/ws", kind: "package" },
        { path: "/ws/plugins/kit", kind: "plugin" },
        { path: "/ws/library", kind: "collection" },
      ],
      markers: [".tool"],
    },
    checked: { diagnostics, files: definitions.length },
    hosts: [TOOL, { ...TOOL, name: "other", title: "Other", evidence: "sdk" }],
  };
}

export function folder(state: Project | undefined, path = "/ws"): FolderState {
  return { name: basename(path), path, project: state };
}

export function outline(rows: Row[], indent = ""): string[] {
  return rows.flatMap(({ label, description, children = [] }) => [
    indent + [label, description].filter(Boolean).join(" | "),
    ...outline(children, `${indent}  `),
  ]);
}
