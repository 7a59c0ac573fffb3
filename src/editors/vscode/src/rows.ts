// A row of the tree as plain data. Its text is always shown as it is, and its icon never comes from a file.

import type { Position } from "../../node/subagentd.mjs";
import type { FolderState } from "./state.js";

export interface Place {
  path: string;
  /** The workspace folder whose view the file appears in. */
  folder?: string | undefined;
  position?: Position | undefined;
  /** The agent to look for, where the daemon gives no position. */
  name?: string | undefined;
}

export interface Row {
  /** Unique among its siblings, and steady across changes, so that the editor keeps what is expanded. */
  key: string;
  label: string;
  description?: string;
  /** Its paragraphs. Empty ones are left out. */
  tooltip?: (string | null | undefined)[];
  icon?: string;
  tone?: "error" | "warning" | "muted" | undefined;
  place?: Place | undefined;
  /** What a click runs, where there is no place to open. */
  command?: string;
  children?: Row[];
  collapsed?: boolean;
}

export const GROUP_SIZE = 200;
const LONGEST_TEXT = 1000;
const collator = new Intl.Collator("en", { numeric: true });

export const LOADING: Row = { key: "loading", label: "Loading…", icon: "loading~spin" };

export function errorRow(message: string): Row {
  return { key: "error", label: message, tooltip: [message], icon: "error", tone: "error" };
}

/** A single folder needs no row of its own. */
export function folderRows<Folder extends FolderState>(
  folders: Folder[],
  fill: (folder: Folder) => Partial<Row>,
): Row[] {
  const rows = folders.map((one) => {
    return { key: one.path ?? "", label: one.name, tooltip: [one.path], icon: "root-folder", ...fill(one) };
  });
  return rows.length === 1 ? (rows[0]?.children ?? []) : rows;
}

export function sorted(rows: Row[]): Row[] {
  return rows.sort((a, b) => collator.compare(a.label, b.label) || (a.key < b.key ? -1 : 1));
}

/** The editor fetches every child of an open row on each change, so a long list is cut into closed ranges. */
export function grouped(rows: Row[], kind: string): Row[] {
  if (rows.length <= GROUP_SIZE) return rows;
  return Array.from({ length: Math.ceil(rows.length / GROUP_SIZE) }, (_, index) => {
    const children = rows.slice(index * GROUP_SIZE, (index + 1) * GROUP_SIZE);
    return {
      key: `${kind} ${index}`,
      label: `${children[0]?.label} … ${children.at(-1)?.label}`,
      description: `${children.length} ${kind}`,
      icon: "list-flat",
      tone: worstTone(children),
      children,
      collapsed: true,
    };
  });
}

function worstTone(rows: Row[]): Row["tone"] {
  return (["error", "warning"] as const).find((tone) => rows.some((row) => row.tone === tone));
}

/** One line of bounded length, with no control or direction characters that could disguise it. */
export function oneLine(text: string): string {
  const clipped = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT).replace(/\p{Cs}$/u, "")}…` : text;
  return clipped.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]+/gu, " ");
}

/** A quick pick draws `$(name)` as an icon. A zero-width space breaks that up. */
export function withoutIcons(text: string): string {
  return oneLine(text).replaceAll("$(", "$\u200b(");
}
