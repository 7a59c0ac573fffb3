// A subagentd client in one file, with no dependencies. Node 18 or later. subagentd.d.mts has its types.
//
//   const agents = new Agents({ workspace: folder.uri.fsPath });
//   agents.on("change", () => treeView.refresh(agents.effective));
//   const { definition } = await agents.call("get", { name: "reviewer" });
//   context.subscriptions.push(agents);

import { execFile } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const PROTOCOL = 1;
const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 8000;

function run(command, argument) {
  return new Promise((resolve, reject) => {
    execFile(command, [argument], (error, output) => (error ? reject(error) : resolve(output.trim()))).stdin.end();
  });
}

function byPath(items) {
  const groups = new Map(items.map(({ path }) => [path, []]));
  for (const item of items) groups.get(item.path).push(item);
  return groups;
}

function store(groups, path, items) {
  if (items.length) groups.set(path, items);
  else groups.delete(path);
}

/**
 * A connection that starts the daemon on demand and comes back after a restart. Any number of views can share one.
 * Emits "connect", "disconnect", "changed" with each notification's parameters, and "trouble" before it tries again.
 */
export class Connection extends EventEmitter {
  status; // as of connecting, and undefined while there is no connection
  #socket;
  #waiting = new Map();
  #lastId = 0;
  #disposed = false;

  constructor(command = "subagentd") {
    super();
    this.setMaxListeners(0);
    this.#follow(command);
  }

  /** This process's values of the variables that the daemon asks for. */
  get env() {
    return Object.fromEntries((this.status?.variables ?? []).map((name) => [name, process.env[name]]));
  }

  /**
   * A JSON-RPC error rejects, with its `code` and `data`. `onResult` runs before the next line is read, which an
   * `await` does not: a subscription's first event can be on that line.
   */
  request(method, params = {}, onResult = undefined) {
    return new Promise((resolve, reject) => {
      if (!this.#socket?.writable) throw new Error("subagentd is not connected");
      const id = ++this.#lastId;
      this.#waiting.set(id, { resolve, reject, onResult });
      this.#socket.write(JSON.stringify({ jsonrpc: "2.0", id, method, params }) + "\n");
    });
  }

  dispose() {
    this.#disposed = true;
    this.#socket?.destroy();
  }

  async #follow(command) {
    let delay = RETRY_MS;
    while (!this.#disposed) {
      try {
        await run(command, "connect"); // with no input, it starts a daemon if none runs, and returns
        const path = await run(command, "socket-path");
        if (!this.#disposed) await this.#listen(connect(path));
      } catch (error) {
        if (!this.#disposed) this.emit("trouble", error);
      }
      for (const { reject } of this.#waiting.values()) reject(new Error("the connection to subagentd was lost"));
      this.#waiting.clear();
      if (this.status) {
        this.status = undefined;
        delay = RETRY_MS;
        this.emit("disconnect");
      }
      await sleep(delay, null, { ref: !this.#disposed });
      delay = Math.min(2 * delay, LONGEST_RETRY_MS);
    }
  }

  async #listen(socket) {
    this.#socket = socket.setEncoding("utf8");
    await once(socket, "connect");
    this.request("status", {}, (status) => this.#greet(status)).catch((error) => socket.destroy(error));
    let pending = "";
    for await (const chunk of socket) {
      const lines = chunk.split("\n");
      lines[0] = pending + lines[0];
      pending = lines.pop();
      for (const line of lines) this.#receive(JSON.parse(line));
    }
  }

  #greet(status) {
    if (status.protocol !== PROTOCOL) {
      throw new Error(
        `The daemon speaks protocol ${status.protocol}, and this client ${PROTOCOL}. Upgrade the older one.`,
      );
    }
    this.status = status;
    this.emit("connect");
  }

  #receive({ id, result, error, method, params }) {
    if (method === "changed") this.emit("changed", params);
    if (error && id === null) throw new Error(error.message); // the daemon refuses this connection
    const request = this.#waiting.get(id);
    if (error) {
      request?.reject(Object.assign(new Error(error.message), error));
    } else {
      request?.onResult?.(result);
      request?.resolve(result);
    }
    this.#waiting.delete(id);
  }
}

/** One live view. Emits "change" after each snapshot or notification, and "trouble" before it tries again. */
export class Agents extends EventEmitter {
  definitions = new Map(); // by id
  unloaded = new Map(); // by path: what no tool in use loads
  diagnostics = new Map(); // by path
  #view;
  #connection;
  #ownsConnection;
  #subscription;
  #retry;
  #disposed = false;
  #listeners = {
    connect: () => this.#subscribe(),
    disconnect: () => this.#forgetSubscription(),
    changed: ({ subscription, events }) => subscription === this.#subscription && this.#apply(events),
    trouble: (error) => this.emit("trouble", error),
  };

  /** `daemon` is the path of the subagentd command, or a `Connection` to share. */
  constructor(view, daemon = "subagentd") {
    super();
    this.#view = { ...view };
    this.#ownsConnection = !(daemon instanceof Connection);
    this.#connection = this.#ownsConnection ? new Connection(daemon) : daemon;
    for (const [event, listener] of Object.entries(this.#listeners)) this.#connection.on(event, listener);
    if (this.#connection.status) this.#subscribe();
  }

  /** False until the first snapshot, and while the daemon is away: the maps then contain its last answer. */
  get live() {
    return this.#subscription !== undefined;
  }

  /** The daemon's status as of connecting. Its `hosts` has each tool's title. */
  get status() {
    return this.#connection.status;
  }

  get effective() {
    const winners = [...this.definitions.values()].filter((definition) => definition.state === "effective");
    return winners.sort((a, b) => a.name.localeCompare(b.name));
  }

  /** Call a method on this view. A JSON-RPC error rejects, with its `code` and `data`. */
  async call(method, params = {}) {
    if (!this.status) throw new Error("subagentd is not connected");
    return this.#connection.request(method, { ...this.#params, ...params });
  }

  dispose() {
    this.#disposed = true;
    for (const [event, listener] of Object.entries(this.#listeners)) this.#connection.off(event, listener);
    if (this.#ownsConnection) this.#connection.dispose();
    else if (this.live) this.#unsubscribe(this.#subscription);
    this.#forgetSubscription();
  }

  get #params() {
    return { env: this.#connection.env, ...this.#view };
  }

  #subscribe() {
    const onResult = (result) => (this.#disposed ? this.#unsubscribe(result.subscription) : this.#takeSnapshot(result));
    this.#connection.request("subscribe", this.#params, onResult).catch((error) => {
      if (this.#disposed || !this.status) return; // the next connection subscribes again
      this.#retry = setTimeout(() => this.#subscribe(), RETRY_MS);
      this.emit("trouble", error);
    });
  }

  #unsubscribe(subscription) {
    this.#connection.request("unsubscribe", { subscription }).catch(() => {}); // a lost connection ends it too
  }

  #forgetSubscription() {
    this.#subscription = undefined;
    clearTimeout(this.#retry);
  }

  #takeSnapshot({ subscription, effective, shadowed, unloaded, diagnostics }) {
    this.#subscription = subscription;
    this.definitions = new Map([...effective, ...shadowed].map((definition) => [definition.id, definition]));
    this.unloaded = byPath(unloaded);
    this.diagnostics = byPath(diagnostics);
    this.emit("change");
  }

  #apply(events) {
    for (const { type, definition, path, definitions, diagnostics } of events) {
      if (type === "removed") this.definitions.delete(definition.id);
      else if (definition) this.definitions.set(definition.id, definition);
      else if (type === "unloaded") store(this.unloaded, path, definitions);
      else if (type === "diagnostics") store(this.diagnostics, path, diagnostics);
    }
    this.emit("change");
  }
}
