// One subagentd command's daemon: its health, and a live view of each workspace folder. Knows nothing of VS Code.

import { execFile } from "node:child_process";
import { EventEmitter } from "node:events";
import { isDeepStrictEqual, promisify } from "node:util";
import { Connection, type Status } from "../../node/subagentd.mjs";
import { Folder, type FolderName } from "./folder.js";

const STALL_MS = 10_000;

export type Health =
  | { state: "connecting" | "watching" | "missing" }
  | { state: "misconfigured" | "failed" | "stalled" | "degraded" | "outdated"; detail: string };

export class Session extends EventEmitter<{ change: []; log: [string] }> {
  /** Empty while there is no connection, so that nothing stale can be shown. */
  folders: Folder[] = [];
  readonly #connection: Connection;
  #names: FolderName[];
  #commandVersion: string | undefined;
  #watcher: Status["watcher"] | undefined;
  #failure: string | undefined;
  #polling = false;
  #stalled = false;

  constructor(
    readonly command: string,
    names: FolderName[],
    readonly alsoHosts: string[],
  ) {
    super();
    this.#names = names;
    this.#connection = new Connection(command)
      .on("connect", () => {
        this.#failure = undefined;
        this.#watcher = this.status?.watcher;
        this.emit("log", `Connected to subagentd ${this.status?.version}, pid ${this.status?.pid}.`);
        this.#followFolders();
      })
      .on("disconnect", () => {
        this.emit("log", "The connection to the daemon ended.");
        this.#followFolders();
      })
      .on("trouble", ({ message }) => {
        const cause = message.replace(/^Command failed: .*\n(?:Error: )?(?=.)/, "").trim();
        if (cause === this.#failure) return;
        this.#failure = cause;
        this.emit("log", message);
        this.emit("change");
      });
    this.#run("--version").then(
      (output) => {
        this.#commandVersion = output.trim().split(" ").pop();
        this.emit("change");
      },
      (error: unknown) => this.emit("log", String(error)),
    );
  }

  get status(): Status | undefined {
    return this.#connection.status;
  }

  get health(): Health {
    if (!this.status) return this.#failure ? { state: "failed", detail: this.#failure } : { state: "connecting" };
    if (this.#stalled) return { state: "stalled", detail: `It has not replied for ${STALL_MS / 1000} seconds.` };
    if (this.#commandVersion && this.#commandVersion !== this.status.version) {
      const versions = `The daemon is version ${this.status.version}, and the command is ${this.#commandVersion}.`;
      return { state: "outdated", detail: `${versions} Run "Subagents: Restart Daemon".` };
    }
    if (this.#watcher?.state === "degraded") return { state: "degraded", detail: this.#watcher.reason ?? "" };
    return { state: "watching" };
  }

  setFolders(names: FolderName[]): void {
    this.#names = names;
    this.#followFolders();
  }

  /** Asks for what no event announces: the watcher's health, and a tool that comes into use with no agents. */
  async poll(): Promise<void> {
    if (this.#polling || !this.status) return;
    this.#polling = true;
    const before = this.health;
    const timer = setTimeout(() => {
      this.#stalled = true;
      this.emit("change");
    }, STALL_MS);
    const status = await this.#connection.request("status").catch(() => undefined); // "disconnect" reports it
    clearTimeout(timer);
    const wasStalled = this.#stalled;
    this.#watcher = status?.watcher;
    this.#polling = this.#stalled = false;
    if (wasStalled || !isDeepStrictEqual(before, this.health)) this.emit("change");
    await Promise.all(this.folders.map((folder) => folder.poll()));
  }

  /** The connection then starts a new one. */
  async stopDaemon(): Promise<void> {
    await this.#run("stop");
  }

  dispose(): void {
    this.removeAllListeners();
    for (const folder of this.folders) folder.dispose();
    this.folders = [];
    this.#connection.removeAllListeners().dispose();
  }

  async #run(argument: string): Promise<string> {
    return (await promisify(execFile)(this.command, [argument])).stdout;
  }

  #followFolders(): void {
    const before = this.folders;
    this.folders = (this.status ? this.#names : []).map(
      (name) =>
        before.find((folder) => folder.path === name.path && folder.name === name.name) ??
        new Folder(name, this.alsoHosts, this.#connection, () => this.emit("change")),
    );
    for (const folder of before) if (!this.folders.includes(folder)) folder.dispose();
    this.emit("change");
  }
}
