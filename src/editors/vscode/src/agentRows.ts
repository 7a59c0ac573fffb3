// A row for each verdict of a tool, and for each file that has a problem and defines no agent.

import { basename } from "node:path";
import type { Definition, Diagnostic, Verdict } from "../../node/subagentd.mjs";
import { accessIcon, accessSentence, accessText } from "./access.js";
import { type Row, sorted } from "./rows.js";
import { groupBy, isProblem, type Project, shortPath } from "./state.js";

/** One tool's verdict on one definition, with that tool's findings about it. */
export interface Judged {
  definition: Definition;
  host: string;
  verdict: Verdict;
  diagnostics: Diagnostic[];
}

export function judged({ definitions, diagnostics }: Project): Judged[] {
  return [...groupBy(definitions, ({ path }) => path)].flatMap(([path, ofFile]) =>
    ofFile.flatMap((definition) => {
      // A config file can define several agents.
      const own = diagnostics.get(path)?.filter(({ name }) => !name || !ofFile[1] || name === definition.name) ?? [];
      return Object.entries(definition.verdicts).map(([host, verdict]) => {
        return { definition, host, verdict, diagnostics: own.filter((one) => one.host === host || one.host === "all") };
      });
    }),
  );
}

/** A copy is under its winner, where that is among `all`. What does not load is first. */
export function agentRows(all: Judged[], folder: string | undefined): { unloaded: Row[]; agents: Row[] } {
  const ids = new Set<string | null>(all.map(({ definition }) => definition.id));
  const under = groupBy(all, ({ verdict }) => (ids.has(verdict.winner) ? verdict.winner : null));
  const rows = (some: Judged[] = []): Row[] =>
    sorted(some.map((one) => ({ ...agentRow(one, folder), children: rows(under.get(one.definition.id)) })));
  const byLoading = groupBy(under.get(null) ?? [], ({ verdict }) => verdict.outcome === "loads");
  return { unloaded: rows(byLoading.get(false)), agents: rows(byLoading.get(true)) };
}

/** A word, and the icon that stands in place of the access. */
const OUTCOMES: Record<string, [string, string]> = {
  "cannot-start": ["cannot start", "error"],
  blocked: ["blocked", "stop-circle"],
  merged: ["merged", "layers"],
  shadowed: ["shadowed", "layers"],
  inactive: ["inactive", "circle-slash"],
  rejected: ["not loaded", "error"],
};

export function verdictText(verdict: Verdict): string {
  return verdict.outcome === "loads" ? accessText(verdict) : (OUTCOMES[verdict.outcome]?.[0] ?? verdict.outcome);
}

export function agentRow({ definition, verdict, diagnostics }: Judged, folder: string | undefined): Row {
  const { id, name, path, scope, plugin, description } = definition;
  const { outcome, reason, code, winner, decided_by } = verdict;
  const loads = outcome === "loads";
  const problems = diagnostics.filter(isProblem);
  const fault = (winner ? undefined : diagnostics.find((one) => one.code === code && one.range)) ?? problems[0];
  const where = plugin ? `plugin ${plugin}` : scope;
  const why = outcome === "blocked" && decided_by ? `by ${basename(decided_by)}` : reason;
  const details = loads ? [where] : winner ? [where, path && shortPath(path, folder)] : [why];
  return {
    key: id,
    label: name,
    description: [verdictText(verdict), ...details].filter(Boolean).join(" · "),
    tooltip: [
      description,
      !loads && reason ? `${reason}.` : "",
      loads || verdict.access ? accessSentence(verdict) : "",
      path && shortPath(path, folder),
      ...problems.map(({ message }) => message),
    ],
    icon: loads ? accessIcon(verdict) : (OUTCOMES[outcome]?.[1] ?? "question"),
    tone: toneOf(problems) ?? (loads ? undefined : "muted"),
    place: path ? { path, folder, name, position: fault?.range?.start } : undefined,
  };
}

/** Such as a broken settings file, or a file that looks like an agent where no tool reads it. */
export function otherFileRows({ definitions, diagnostics }: Project, folder: string | undefined, host?: string): Row[] {
  const defined = new Set(definitions.map(({ path }) => path));
  const rows = [...diagnostics].flatMap(([path, found]): Row[] => {
    const problems = found.filter((one) => isProblem(one) && (!host || one.host === host || one.host === "all"));
    const first = problems.find(({ severity }) => severity === "error") ?? problems[0];
    if (!first || defined.has(path)) return [];
    const label = path ? shortPath(path, folder) : first.code;
    const place = path ? { path, folder, position: first.range?.start } : undefined;
    const tooltip = [label, ...new Set(problems.map(({ message }) => message))];
    const description = `${first.code} · ${first.message}`;
    return [{ key: `file ${path}`, label, description, tooltip, icon: first.severity, tone: toneOf(problems), place }];
  });
  return sorted(rows);
}

export function toneOf(problems: Diagnostic[]): "error" | "warning" | undefined {
  return problems.some((one) => one.severity === "error") ? "error" : problems[0] && "warning";
}
