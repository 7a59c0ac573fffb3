// One workspace folder: a subscription to the view of its whole project.

import { isDeepStrictEqual } from "node:util";
import { Agents, type Checked, type Connection, type Sources } from "../../node/subagentd.mjs";
import { paced } from "./pacing.js";
import type { FolderState, Project } from "./state.js";

export type FolderName = Pick<FolderState, "name" | "path">;

export class Folder implements FolderState {
  readonly name: string;
  readonly path: string | undefined;
  project: Project | undefined;
  error: string | undefined;
  readonly #agents: Agents;
  #changed: (() => void) | undefined;

  constructor({ name, path }: FolderName, alsoHosts: string[], connection: Connection, changed: () => void) {
    this.name = name;
    this.path = path;
    this.#changed = changed;
    this.#agents = new Agents({ workspace: path, project: true, also_hosts: alsoHosts }, connection)
      .on("change", this.#refresh)
      .on("trouble", this.#fail);
  }

  /** No event announces a tool that comes into use with no agents. */
  async poll(): Promise<void> {
    const sources = await this.#agents.call("sources").catch(() => undefined); // the subscription reports it
    if (sources && (this.error || !isDeepStrictEqual(sources, this.project?.sources))) this.#refresh();
  }

  /** The daemon watches only the packages and plugins that it knows. */
  readonly lookForUnits = paced(300, async () => {
    if (this.#changed) await this.#agents.call("sources", { sync: true }).catch(() => undefined);
  });

  dispose(): void {
    this.#changed = undefined;
    this.#agents.dispose();
  }

  readonly #refresh = paced(20, async () => {
    if (!this.#agents.live) return;
    await Promise.all([this.#agents.call("sources"), this.#agents.call("check")]).then(this.#take, this.#fail);
  });

  readonly #take = ([sources, checked]: [Sources, Checked]): void => {
    const { definitions, unloaded, diagnostics, status } = this.#agents;
    const all = [...definitions.values(), ...[...unloaded.values()].flat()];
    this.project = { definitions: all, diagnostics, sources, checked, hosts: status?.hosts ?? [] };
    this.error = undefined;
    this.#changed?.();
  };

  readonly #fail = ({ message }: Error): void => {
    if (message === this.error) return;
    this.project = undefined;
    this.error = message;
    this.#changed?.();
  };
}
