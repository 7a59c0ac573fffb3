// What the daemon's events leave out. The editor watches the whole workspace anyway, and the daemon does not.

import { stat } from "node:fs/promises";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Folder } from "./folder.js";

/** `settingsChanged` is for files that matter to `diff` even where no agent changes, such as a hook's or `.mcp.json`. */
export function watchDisk(folders: () => Folder[], settingsChanged: () => void): vscode.Disposable {
  const isMarked = (path: string) =>
    folders().some(({ project }) => project?.sources.markers.some((marker) => `${path}/`.includes(`/${marker}/`)));
  const changed = ({ fsPath }: vscode.Uri) => {
    if (isMarked(fsPath) || basename(fsPath).startsWith(".")) settingsChanged();
  };
  // A folder that is made or moved in with its content is one event, so any new folder can hide a marker.
  const created = async ({ fsPath }: vscode.Uri) => {
    if (/\/(\.git|node_modules)\//.test(fsPath)) return;
    if (!isMarked(fsPath) && !(await stat(fsPath).catch(() => undefined))?.isDirectory()) return;
    for (const folder of folders()) folder.lookForUnits();
  };
  const watcher = vscode.workspace.createFileSystemWatcher("**");
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(created),
    ...[watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete].map((event) => event(changed)),
  );
}
