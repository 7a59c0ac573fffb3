// Opening an agent's file at the place, from the tree or from a picker.

import * as vscode from "vscode";
import { agentRow, judged, otherFileRows, verdictText } from "./agentRows.js";
import { findName } from "./names.js";
import { type Place, withoutIcons } from "./rows.js";
import { type FolderState, groupBy, shortPath, titleOf } from "./state.js";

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

/** One for each definition, whether or not it loads, and for each other file with a problem. */
function agentItems(folders: FolderState[]): AgentItem[] {
  const items = folders.flatMap(({ name, path: folder, project }) => {
    if (!project) return [];
    const agents = [...groupBy(judged(project), ({ definition }) => definition).values()].flatMap(([one, ...more]) => {
      if (!one?.definition.path) return [];
      const verdicts = [one, ...more].map((it) => `${titleOf(it.host, project.hosts)}: ${verdictText(it.verdict)}`);
      const description = [shortPath(one.definition.path, folder), ...verdicts].join(" · ");
      return { ...agentRow(one, folder), description, detail: one.verdict.reason || one.definition.description };
    });
    const others = otherFileRows(project, folder).map((row) => ({ ...row, detail: "" }));
    return [...agents, ...others].flatMap(({ label, description = "", detail, place }) => {
      const facts = withoutIcons(folders.length > 1 ? `${name} · ${description}` : description);
      return place ? { label: withoutIcons(label), description: facts, detail: withoutIcons(detail), place } : [];
    });
  });
  const collator = new Intl.Collator("en", { numeric: true });
  return items.sort((a, b) => collator.compare(a.label, b.label));
}

export async function goToAgent(folders: FolderState[]): Promise<void> {
  const items = agentItems(folders);
  const placeHolder = items.length > 0 ? "Go to an agent" : "There are no agent files here";
  const chosen = await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true });
  if (chosen) await open(chosen.place);
}
