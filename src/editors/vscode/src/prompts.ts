// Asks the user for a filter, or for the path of the command.

import * as vscode from "vscode";
import { ACCESS_FILTERS } from "./access.js";
import { locate } from "./executable.js";
import type { Filter } from "./model.js";
import type { Project } from "./state.js";

/** Each gives the part of the filter to replace, which is empty if the user cancels. */
export async function askAccess(): Promise<Filter> {
  const kinds = Object.keys(ACCESS_FILTERS) as NonNullable<Filter["access"]>[];
  const items = [undefined, ...kinds].map((access) => ({ label: access ?? "Any access", filter: { access } }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Show agents by access" }))?.filter ?? {};
}

export async function askTool(projects: Project[]): Promise<Filter> {
  const inUse = projects[0]?.hosts.filter(({ name }) => projects.some(({ sources }) => sources.hosts[name]?.in_use));
  const items = [undefined, ...(inUse ?? [])].map((one) => ({
    label: one?.title ?? "Every tool",
    filter: { host: one?.name },
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Show agents by tool" }))?.filter ?? {};
}

/** In a remote window the editor stores it on the remote side, since the setting has machine scope. */
export async function askPath(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("subagentd");
  const path = await vscode.window.showInputBox({
    prompt: "The full path of the subagentd command. Leave it empty to search the usual places.",
    value: settings.get("path", ""),
    ignoreFocusOut: true,
    validateInput: async (value) => (await locate(value.trim())).problem,
  });
  if (path !== undefined) await settings.update("path", path.trim() || undefined, vscode.ConfigurationTarget.Global);
}
