// A verdict's access as an icon, in words, and as something to filter by.

import type { Verdict } from "../../node/subagentd.mjs";

function runs({ access, programs }: Verdict): boolean {
  return Boolean(access?.includes("run")) || programs.length > 0;
}

/** Once it has a shell, an unknown tool adds nothing. */
function isUnknown({ access, unknown_tools }: Verdict): boolean {
  return access === null || (unknown_tools.length > 0 && !access.includes("run"));
}

function isReadOnly(verdict: Verdict): boolean {
  return verdict.access?.join() === "read" && !runs(verdict) && !isUnknown(verdict);
}

/** What can run can write too. An agent whose access is unknown may do either, so it is not hidden. */
export const ACCESS_FILTERS = {
  "Can run commands": (one: Verdict) => runs(one) || isUnknown(one),
  "Can write files": (one: Verdict) => Boolean(one.access?.includes("write")) || runs(one) || isUnknown(one),
  "Read-only": isReadOnly,
  "Access unknown": isUnknown,
};

/** The most that it can do. The icon is the one part of a row that a narrow view never cuts off. */
export function accessIcon(verdict: Verdict): string {
  if (runs(verdict)) return "terminal";
  if (isUnknown(verdict)) return "question";
  return verdict.access?.includes("write") ? "edit" : isReadOnly(verdict) ? "eye" : "comment";
}

/** The strongest first, since the end can be cut off. */
export function accessText(verdict: Verdict): string {
  if (isReadOnly(verdict)) return "read-only";
  const parts = [
    ...verdict.programs.map((kind) => (kind === "hook" ? "runs hooks" : "runs MCP servers")),
    ...(isUnknown(verdict) ? [verdict.access ? "unknown tools" : "access unknown"] : []),
  ];
  const [run, ...files] = (["run", "write", "read"] as const).map((kind) => verdict.access?.includes(kind) && kind);
  return [run, ...parts, ...files].filter(Boolean).join(", ") || "no file or shell access";
}

export function accessSentence(verdict: Verdict): string {
  const tools = verdict.unknown_tools.map((name) => (name === "*" ? "other configured tools" : name));
  const unknown = isUnknown(verdict) && tools.length > 0 ? ` It is not known what ${tools.join(", ")} can do.` : "";
  return `${verdict.outcome === "loads" ? "Access" : "Access if it loaded"}: ${accessText(verdict)}.${unknown}`;
}
