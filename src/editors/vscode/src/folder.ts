// One workspace folder: where each tool looks, and a subscription to the own view of each tool in use.

import { isDeepStrictEqual } from "node:util";
import { Agents, type Connection, type Diagnostic, type Sources, type View } from "../../node/subagentd.mjs";
import { diagnosticsOf, type FolderState, type ToolState } from "./state.js";

export type FolderName = Pick<FolderState, "name" | "path">;

interface Subscription {
  agents: Agents;
  error?: string | undefined;
}

export class Folder implements FolderState {
  readonly name: string;
  readonly path: string | undefined;
  readonly #connection: Connection;
  readonly #changed: () => void;
  /** The merged view's agents are not shown. Its events are the first sign that another tool has come into use. */
  readonly #merged: Subscription;
  readonly #byHost = new Map<string, Subscription>();
  #sources: Sources["hosts"] = {};
  #refreshes = 0;
  #disposed = false;

  constructor({ name, path }: FolderName, alsoHosts: string[], connection: Connection, changed: () => void) {
    this.name = name;
    this.path = path;
    this.#connection = connection;
    this.#changed = changed;
    this.#merged = this.#subscribe({ host: "all", also_hosts: alsoHosts });
    this.#merged.agents.on("change", () => void this.refreshSources());
  }

  get error(): string | undefined {
    return this.#merged.error;
  }

  get diagnostics(): Diagnostic[] {
    return diagnosticsOf(this.#merged.agents).filter(({ host }) => host === "all");
  }

  get tools(): ToolState[] {
    return Object.entries(this.#sources).map(([name, sources]) => {
      const host = this.#connection.status?.hosts.find((one) => one.name === name);
      const { agents, error } = this.#byHost.get(name) ?? {};
      return { name, title: host?.title ?? name, host, sources, view: agents?.live ? agents : undefined, error };
    });
  }

  /** One request at a time, and one more if anything changed meanwhile. */
  async refreshSources(): Promise<void> {
    if (!this.#merged.agents.live || this.#refreshes++ > 0) return;
    const sources = await this.#merged.agents.call("sources").catch(() => undefined); // the next poll asks again
    const again = this.#refreshes > 1;
    this.#refreshes = 0;
    if (this.#disposed) return;
    if (sources && !isDeepStrictEqual(sources.hosts, this.#sources)) this.#follow(sources.hosts);
    if (again) await this.refreshSources();
  }

  dispose(): void {
    this.#disposed = true;
    for (const { agents } of [this.#merged, ...this.#byHost.values()]) agents.dispose();
  }

  #follow(sources: Sources["hosts"]): void {
    this.#sources = sources;
    for (const [host, { in_use }] of Object.entries(sources)) {
      if (!in_use) {
        this.#byHost.get(host)?.agents.dispose();
        this.#byHost.delete(host);
      } else if (!this.#byHost.has(host)) {
        this.#byHost.set(host, this.#subscribe({ host }));
      }
    }
    this.#changed();
  }

  #subscribe(view: View): Subscription {
    const subscription: Subscription = { agents: new Agents({ workspace: this.path, ...view }, this.#connection) };
    subscription.agents
      .on("change", () => {
        subscription.error = undefined;
        this.#changed();
      })
      .on("trouble", ({ message }) => {
        if (message === subscription.error) return;
        subscription.error = message;
        this.#changed();
      });
    return subscription;
  }
}
