// The entry point: joins VS Code's commands and events to the controller.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { Controller } from "./controller.js";
import { open } from "./navigation.js";
import { askAccess, askPath, askTool } from "./prompts.js";
import type { TreeNode } from "./tree.js";

let active: Controller | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const controller = (active = new Controller());
  context.subscriptions.push(
    commands.registerCommand("subagentd.open", open),
    commands.registerCommand("subagentd.goToAgent", () => controller.goToAgent()),
    commands.registerCommand("subagentd.filterByAccess", async () => {
      controller.filter(await askAccess());
    }),
    commands.registerCommand("subagentd.filterByTool", async () => {
      controller.filter(await askTool(controller.projects));
    }),
    commands.registerCommand("subagentd.clearFilters", () => {
      controller.filter({ host: undefined, access: undefined });
    }),
    commands.registerCommand("subagentd.refreshChanges", controller.changes.refresh),
    commands.registerCommand("subagentd.explain", (node?: Partial<TreeNode>) =>
      controller.explanations.show(node?.row?.place),
    ),
    commands.registerCommand("subagentd.showLog", () => controller.showLog()),
    commands.registerCommand("subagentd.restart", () => controller.restart()),
    commands.registerCommand("subagentd.setPath", askPath),
    workspace.onDidChangeConfiguration(
      (change) => ["subagentd", "chat"].some((section) => change.affectsConfiguration(section)) && controller.check(),
    ),
    window.onDidChangeWindowState(({ focused }) => focused && controller.check()),
    workspace.onDidChangeWorkspaceFolders(() => {
      controller.followFolders();
    }),
  );
  await controller.check();
}

export async function deactivate(): Promise<void> {
  await active?.dispose();
}
