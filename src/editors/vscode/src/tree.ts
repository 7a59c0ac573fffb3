// Hands the rows to VS Code. Labels and tooltips are strings, which it shows as they are, and never Markdown.

import * as vscode from "vscode";
import { oneLine, type Row } from "./rows.js";

const COLORS = {
  error: "problemsErrorIcon.foreground",
  warning: "problemsWarningIcon.foreground",
  muted: "disabledForeground",
};

export interface TreeNode {
  id: string;
  row: Row;
}

export class Tree implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view: vscode.TreeView<TreeNode>;
  #build: () => Row[] = () => [];

  constructor(id: string, visibilityChanged?: () => void) {
    this.#view = vscode.window.createTreeView(id, { treeDataProvider: this, showCollapseAll: true });
    this.#view.onDidChangeVisibility(() => visibilityChanged?.());
  }

  get isVisible(): boolean {
    return this.#view.visible;
  }

  /** `build` runs only when the view is visible. */
  show(build: () => Row[], message = "", errors = 0): void {
    this.#build = build;
    this.#view.message = message;
    this.#view.badge = { value: errors, tooltip: `Errors in agent files: ${errors}` };
    this.#changed.fire(undefined);
  }

  getChildren(parent?: TreeNode): TreeNode[] {
    const rows = parent ? (parent.row.children ?? []) : this.#build();
    return rows.map((row) => ({ id: `${parent?.id ?? ""}\n${row.key}`, row }));
  }

  getTreeItem({ id, row }: TreeNode): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(
      oneLine(row.label),
      row.children?.length ? (row.collapsed ? Collapsed : Expanded) : None,
    );
    item.id = id;
    item.description = oneLine(row.description ?? "");
    item.tooltip = row.tooltip?.flatMap((text) => (text ? oneLine(text) : [])).join("\n\n");
    if (row.icon) item.iconPath = new vscode.ThemeIcon(row.icon, row.tone && new vscode.ThemeColor(COLORS[row.tone]));
    item.accessibilityInformation = { label: oneLine(`${row.label} ${row.description ?? ""}`) };
    if (row.command) item.command = { command: row.command, title: row.label };
    if (row.place) {
      item.contextValue = "file";
      item.command = { command: "subagentd.open", title: "Open", arguments: [row.place] };
    }
    return item;
  }

  dispose(): void {
    this.#view.dispose();
    this.#changed.dispose();
  }
}
