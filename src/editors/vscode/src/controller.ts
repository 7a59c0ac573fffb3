// Keeps a session and a language server for whichever subagentd command is installed, and shows what they say.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { Changes } from "./changes.js";
import { watchDisk } from "./diskEvents.js";
import { hostsOfEditor } from "./editorHost.js";
import { locate, type Located } from "./executable.js";
import { Explanations } from "./explanations.js";
import type { FolderName } from "./folder.js";
import { LanguageServer } from "./languageServer.js";
import { buildRows, type Filter, notices } from "./model.js";
import { goToAgent } from "./navigation.js";
import type { Row } from "./rows.js";
import { type Health, Session } from "./session.js";
import { count, type Project, suffixesOf } from "./state.js";
import { healthSentence, StatusBar } from "./statusBar.js";
import { Tree } from "./tree.js";

const POLL_MS = 5000;
/** A burst of events is drawn once. */
const RENDER_DELAY_MS = 50;
const SET_PATH = { key: "path", label: "Set the Path", icon: "settings-gear", command: "subagentd.setPath" };

export class Controller {
  readonly explanations = new Explanations(() => this.#session?.command);
  readonly changes = new Changes(() => this.#session);
  readonly #watcher = watchDisk(() => this.#session?.folders ?? [], this.changes.refresh);
  readonly #log = vscode.window.createOutputChannel("Subagents", { log: true });
  readonly #tree = new Tree("subagentd.agents");
  readonly #statusBar = new StatusBar();
  readonly #poller = setInterval(() => vscode.window.state.focused && void this.check(), POLL_MS);
  /** What the session was started with. */
  #setup: { found: Located; alsoHosts: string[] } | undefined;
  #filter: Filter = {};
  #session: Session | undefined;
  #languageServer: LanguageServer | undefined;
  #renderTimer: NodeJS.Timeout | undefined;

  get projects(): Project[] {
    return this.#session?.folders.flatMap(({ project }) => project ?? []) ?? [];
  }

  get #health(): Health {
    const detail = this.#setup?.found.problem;
    return this.#session?.health ?? (detail ? { state: "misconfigured", detail } : { state: "missing" });
  }

  /** Notices that the command was installed, upgraded, moved or removed, and asks the daemon how it is. */
  async check(): Promise<void> {
    const found = await locate(vscode.workspace.getConfiguration("subagentd").get("path", "").trim());
    const chat = vscode.workspace.getConfiguration("chat");
    const hasChat = chat.has("agentFilesLocations") && !chat.get("disableAIFeatures", false);
    const alsoHosts = hostsOfEditor(vscode.env.appName, hasChat);
    if (isDeepStrictEqual({ found, alsoHosts }, this.#setup)) {
      await Promise.all([this.#session?.poll(), this.changes.poll()]);
      return;
    }
    this.#setup = { found, alsoHosts };
    const command = found.path;
    this.#log.info(command ? `Using ${command}.` : (found.problem ?? "Found no subagentd command."));
    void vscode.commands.executeCommand("setContext", "subagentd.missing", !command);
    this.#session?.dispose();
    void this.#languageServer?.stop();
    this.#session = command ? new Session(command, folderNames(), alsoHosts) : undefined;
    this.#languageServer = command ? new LanguageServer(command, alsoHosts, this.#log) : undefined;
    this.#session?.on("change", this.#renderSoon).on("log", (line) => {
      this.#log.info(line);
    });
    this.#renderSoon();
  }

  followFolders(): void {
    this.#session?.setFolders(folderNames());
  }

  filter(change: Filter): void {
    this.#filter = { ...this.#filter, ...change };
    void vscode.commands.executeCommand("setContext", "subagentd.filtered", Object.values(this.#filter).some(Boolean));
    this.#showTree();
  }

  async goToAgent(): Promise<void> {
    if (this.#session && this.projects.length > 0) await goToAgent(this.#session.folders);
    else await this.#sayWhyNot();
  }

  async restart(): Promise<void> {
    if (!this.#session) return this.#sayWhyNot();
    await this.#languageServer?.stop();
    await this.#session.stopDaemon().catch((error: unknown) => {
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
    vscode.Disposable.from(
      this.explanations,
      this.changes,
      this.#watcher,
      this.#tree,
      this.#statusBar,
      this.#log,
    ).dispose();
  }

  readonly #renderSoon = (): void => {
    this.#renderTimer ??= setTimeout(() => {
      this.#renderTimer = undefined;
      this.#render();
    }, RENDER_DELAY_MS);
  };

  #render(): void {
    this.#showTree();
    this.explanations.refresh();
    this.changes.refresh();
    this.#languageServer?.follow(suffixesOf(this.projects));
  }

  #showTree(): void {
    const [health, projects] = [this.#health, this.projects];
    const counts = projects.length > 0 ? count(projects) : undefined;
    // With no rows and no message, the view shows package.json's advice on installing.
    const isSaid = health.state !== "watching" && health.state !== "missing";
    const message = [...(isSaid ? [healthSentence(health)] : []), ...notices(projects, this.#filter)].join(" ");
    const rows = () => [...healthRows(health), ...buildRows(this.#session?.folders ?? [], this.#filter)];
    this.#tree.show(rows, message, counts?.errors);
    this.#statusBar.show(health, counts);
  }

  async #sayWhyNot(): Promise<void> {
    const sentence =
      this.#health.state === "watching" ? "The daemon has not answered yet." : healthSentence(this.#health);
    const chosen = await vscode.window.showWarningMessage(sentence, ...(this.#session ? [] : [SET_PATH.label]));
    if (chosen) await vscode.commands.executeCommand(SET_PATH.command);
  }
}

/** The daemon's own words can name a file, so they go in a row, where they cannot become a link. */
function healthRows(health: Health): Row[] {
  if (health.state === "misconfigured") return [SET_PATH];
  if (!("detail" in health)) return [];
  return [{ key: "health", label: health.detail, tooltip: [health.detail], icon: "warning", tone: "warning" }];
}

function folderNames(): FolderName[] {
  const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  if (folders.length === 0) return [{ name: "User", path: undefined }];
  return folders.map(({ name, uri }) => ({ name, path: uri.fsPath }));
}
