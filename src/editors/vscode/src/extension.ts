// The entry point: joins VS Code's commands and events to the controller.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { Controller } from "./controller.js";
import { goToAgent, open } from "./navigation.js";
import type { TreeNode } from "./tree.js";

let active: Controller | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const controller = (active = new Controller());
  context.subscriptions.push(
    commands.registerCommand("subagentd.open", open),
    commands.registerCommand("subagentd.goToAgent", () => goToAgent(controller.folders)),
    commands.registerCommand("subagentd.explain", (node?: Partial<TreeNode>) =>
      controller.explanations.show(node?.row?.place),
    ),
    commands.registerCommand("subagentd.showLog", () => controller.showLog()),
    commands.registerCommand("subagentd.restart", () => controller.restart()),
    commands.registerCommand("subagentd.setPath", () =>
      commands.executeCommand("workbench.action.openSettings", "subagentd.path"),
    ),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("subagentd") && controller.check()),
    window.onDidChangeWindowState(({ focused }) => focused && controller.check()),
    workspace.onDidChangeWorkspaceFolders(() => {
      controller.followFolders();
    }),
    workspace.onDidOpenTextDocument(() => {
      controller.followDocuments();
    }),
  );
  await controller.check();
}

export async function deactivate(): Promise<void> {
  await active?.dispose();
}
