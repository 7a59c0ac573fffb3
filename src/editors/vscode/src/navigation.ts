// Opening an agent's file at the place, from the tree or from a picker.

import * as vscode from "vscode";
import { accessText } from "./agentRows.js";
import { findName } from "./names.js";
import { type Place, withoutIcons } from "./rows.js";
import { type FolderState, loadedAgents, shortPath } from "./state.js";

export async function open({ path, position, name }: Place): Promise<void> {
  const uri = vscode.Uri.file(path);
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
  if (!document) {
    // A broken link, a folder or a binary file. The editor's own page says which; an error message could contain links.
    await vscode.commands.executeCommand("vscode.open", uri);
    return;
  }
  const cursor = position
    ? new vscode.Position(position.line, position.character)
    : document.positionAt(name ? findName(document.getText(), name) : 0);
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(cursor, cursor) });
}

interface AgentItem extends vscode.QuickPickItem {
  place: Place;
}

function agentItems(folders: FolderState[]): AgentItem[] {
  const items = folders.flatMap((folder) =>
    folder.tools.flatMap((tool) =>
      loadedAgents(tool).flatMap(({ name, path, access, description }) => {
        if (!path) return [];
        const facts = [folders.length > 1 && folder.name, tool.title, accessText(access), shortPath(path, folder.path)];
        return {
          label: withoutIcons(name),
          description: withoutIcons(facts.filter(Boolean).join(" · ")),
          detail: withoutIcons(description),
          place: { path, name },
        };
      }),
    ),
  );
  const collator = new Intl.Collator("en", { numeric: true });
  return items.sort((a, b) => collator.compare(a.label, b.label));
}

export async function goToAgent(folders: FolderState[]): Promise<void> {
  const items = agentItems(folders);
  const placeHolder = items.length > 0 ? "Go to an agent" : "No tool loads an agent here";
  const chosen = await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true });
  if (chosen) await open(chosen.place);
}
