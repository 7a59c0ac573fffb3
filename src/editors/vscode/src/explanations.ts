// "Explain This File": the output of `subagentd explain` in a read-only editor, kept up to date while it is open.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Place } from "./rows.js";

/** Also a language, for which package.json turns off links. */
const SCHEME = "subagentd-explanation";

export class Explanations implements vscode.TextDocumentContentProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;
  readonly #command: () => string | undefined;
  readonly #subscriptions = vscode.Disposable.from(
    this.#changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.window.onDidChangeVisibleTextEditors(() => {
      this.refresh();
    }),
  );

  constructor(command: () => string | undefined) {
    this.#command = command;
  }

  /** Without a place, it explains the active editor's file. */
  async show(place: Place | undefined = activePlace()): Promise<void> {
    if (!place) {
      void vscode.window.showInformationMessage("Open an agent file first.");
      return;
    }
    const query = new URLSearchParams({ path: place.path, folder: place.folder ?? homedir() }).toString();
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${basename(place.path)} explained`, query });
    const document = await vscode.languages.setTextDocumentLanguage(
      await vscode.workspace.openTextDocument(uri),
      SCHEME,
    );
    await vscode.window.showTextDocument(document, { preview: false });
  }

  refresh(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme === SCHEME) this.#changed.fire(document.uri);
    }
  }

  provideTextDocumentContent(uri: vscode.Uri, token: vscode.CancellationToken): string | Promise<string> {
    const command = this.#command();
    if (!command) return "The subagentd command was not found.";
    const query = new URLSearchParams(uri.query);
    // The command shortens paths against its current folder, and the editor wraps the lines.
    const options = { cwd: query.get("folder") ?? homedir(), env: { ...process.env, COLUMNS: "1000", NO_COLOR: "1" } };
    return new Promise((resolve) => {
      // Exit status 1 is an answer too: no tool loads the file.
      const child = execFile(command, ["explain", query.get("path") ?? ""], options, (error, output, notes) => {
        resolve(output + notes || (error?.message ?? ""));
      });
      token.onCancellationRequested(() => child.kill());
    });
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }
}

function activePlace(): Place | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") return undefined;
  const folder = vscode.workspace.getWorkspaceFolder(uri) ?? vscode.workspace.workspaceFolders?.[0];
  return { path: uri.fsPath, folder: folder?.uri.fsPath };
}
