// Keeps a session and a language server for whichever subagentd command is installed, and shows what they say.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { candidates, type Executable, findExecutable } from "./executable.js";
import { Explanations } from "./explanations.js";
import type { FolderName } from "./folder.js";
import { LanguageServer } from "./languageServer.js";
import { buildRows, stoppedTools } from "./model.js";
import type { Row } from "./rows.js";
import { type Health, Session } from "./session.js";
import { count, type FolderState } from "./state.js";
import { healthSentence, StatusBar } from "./statusBar.js";
import { Tree } from "./tree.js";

const POLL_MS = 5000;
/** A burst of events is drawn once. */
const RENDER_DELAY_MS = 50;

export class Controller {
  readonly explanations = new Explanations(() => this.#session?.command);
  readonly #log = vscode.window.createOutputChannel("Subagents", { log: true });
  readonly #tree = new Tree();
  readonly #statusBar = new StatusBar();
  readonly #poller = setInterval(() => vscode.window.state.focused && void this.check(), POLL_MS);
  /** `null` until the first search has ended. */
  #executable: Executable | undefined | null = null;
  #session: Session | undefined;
  #languageServer: LanguageServer | undefined;
  #renderTimer: NodeJS.Timeout | undefined;

  get folders(): FolderState[] {
    return this.#session?.folders ?? [];
  }

  /** Notices that the command was installed, upgraded, moved or removed, and asks the daemon how it is. */
  async check(): Promise<void> {
    const paths = candidates(vscode.workspace.getConfiguration("subagentd").get("path", "").trim());
    const executable = await findExecutable(paths);
    if (isDeepStrictEqual(executable, this.#executable)) return this.#session?.poll();
    this.#executable = executable;
    this.#log.info(executable ? `Using ${executable.path}.` : `Found no command at: ${paths.join(", ")}`);
    void vscode.commands.executeCommand("setContext", "subagentd.missing", !executable);
    this.#session?.dispose();
    void this.#languageServer?.stop();
    const alsoHosts = loadsAgents() ? ["vscode"] : [];
    this.#session = executable && new Session(executable.path, folderNames(), alsoHosts);
    this.#languageServer = executable && new LanguageServer(executable.path, alsoHosts, this.#log);
    this.#session?.on("change", this.#renderSoon).on("log", (line) => {
      this.#log.info(line);
    });
    this.#renderSoon();
  }

  followFolders(): void {
    this.#session?.setFolders(folderNames());
  }

  followDocuments(): void {
    this.#languageServer?.follow(this.folders);
  }

  async restart(): Promise<void> {
    await this.#languageServer?.stop();
    await this.#session?.stopDaemon().catch((error: unknown) => {
      this.#log.error(String(error));
      this.#log.show(true);
    });
    this.#renderSoon();
  }

  async showLog(): Promise<void> {
    const status = this.#session?.status;
    if (status?.log_file) {
      await vscode.window.showTextDocument(vscode.Uri.file(status.log_file));
      await vscode.commands.executeCommand("cursorBottom");
      return;
    }
    if (status)
      this.#log.info("The daemon logs to its standard error. For the service: journalctl --user -u subagentd");
    this.#log.show();
  }

  async dispose(): Promise<void> {
    clearInterval(this.#poller);
    clearTimeout(this.#renderTimer);
    this.#session?.dispose();
    await this.#languageServer?.stop();
    vscode.Disposable.from(this.explanations, this.#tree, this.#statusBar, this.#log).dispose();
  }

  readonly #renderSoon = (): void => {
    this.#renderTimer ??= setTimeout(() => {
      this.#renderTimer = undefined;
      this.#render();
    }, RENDER_DELAY_MS);
  };

  #render(): void {
    const health: Health = this.#session?.health ?? { state: "missing" };
    const counts = this.folders.some(({ tools }) => tools.length > 0) ? count(this.folders) : undefined;
    // With no rows and no message, the view shows package.json's advice on installing.
    const notices = [
      ...(health.state === "watching" || health.state === "missing" ? [] : [healthSentence(health)]),
      ...stoppedTools(this.folders).map((title) => `${title} cannot load any agents.`),
    ];
    this.#tree.show(() => [...healthRows(health), ...buildRows(this.folders)], notices.join(" "), counts?.errors ?? 0);
    this.#statusBar.show(health, counts);
    this.explanations.refresh();
    this.followDocuments();
  }
}

/** The daemon's own words can name a file, so they go in a row, where they cannot become a link. */
function healthRows(health: Health): Row[] {
  if (!("detail" in health)) return [];
  return [{ key: "health", label: health.detail, tooltip: [health.detail], icon: "warning", tone: "warning" }];
}

/** Whether this editor is itself a host. A fork may lack VS Code's loader, and a user may have turned chat off. */
function loadsAgents(): boolean {
  const chat = vscode.workspace.getConfiguration("chat");
  return chat.has("agentFilesLocations") && !chat.get("disableAIFeatures", false);
}

function folderNames(): FolderName[] {
  const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  if (folders.length === 0) return [{ name: "User", path: undefined }];
  return folders.map(({ name, uri }) => ({ name, path: uri.fsPath }));
}
