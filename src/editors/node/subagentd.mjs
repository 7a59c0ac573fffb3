// A subagentd client with no dependencies, as a VS Code extension would use it. Node 18 or later.
//
//   const agents = new Agents({ workspace: folder.uri.fsPath });
//   agents.on("change", () => treeView.refresh(agents.effective));
//   const { definition } = await agents.call("get", { name: "reviewer" });
//   context.subscriptions.push(agents);

import { execFile } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const VARIABLES = [
  "HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "DEEPAGENTS_HOME",
  "VTCODE_CONFIG", "VTCODE_DATA", "VTCODE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
];

function run(command, argument) {
  return new Promise((resolve, reject) => {
    execFile(command, [argument], (error, output) => (error ? reject(error) : resolve(output.trim()))).stdin.end();
  });
}

/** One live view. Emits "change" after each snapshot or notification, and "trouble" before it tries again. */
export class Agents extends EventEmitter {
  definitions = new Map(); // by id
  diagnostics = new Map(); // by path
  #view;
  #socket;
  #waiting = new Map();
  #lastId = 0;
  #disposed = false;

  constructor(view, command = "subagentd") {
    super();
    this.#view = { env: Object.fromEntries(VARIABLES.map((name) => [name, process.env[name]])), ...view };
    this.#follow(command);
  }

  get effective() {
    const winners = [...this.definitions.values()].filter((definition) => definition.state === "effective");
    return winners.sort((a, b) => a.name.localeCompare(b.name));
  }

  /** Call a method on this view. A JSON-RPC error rejects, with its `code` and `data`. */
  call(method, params = {}) {
    return new Promise((resolve, reject) => {
      if (!this.#socket?.writable) throw new Error("subagentd is not connected");
      const id = ++this.#lastId;
      this.#waiting.set(id, { method, resolve, reject });
      this.#socket.write(JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...this.#view, ...params } }) + "\n");
    });
  }

  dispose() {
    this.#disposed = true;
    this.#socket?.destroy();
  }

  async #follow(command) {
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
      await sleep(1000, null, { ref: !this.#disposed });
    }
  }

  async #listen(socket) {
    this.#socket = socket.setEncoding("utf8");
    await once(socket, "connect");
    this.call("subscribe").catch((error) => socket.destroy(error));
    let pending = "";
    for await (const chunk of socket) {
      const lines = (pending + chunk).split("\n");
      pending = lines.pop();
      for (const line of lines) this.#receive(JSON.parse(line));
    }
  }

  #receive({ id, result, error, method, params }) {
    const call = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (error) call?.reject(Object.assign(new Error(error.message), error));
    else call?.resolve(result);
    // The snapshot is taken here and not after an `await`, since its first event can be on the very next line.
    if (result && call?.method === "subscribe") this.#takeSnapshot(result);
    if (method === "changed") this.#apply(params.events);
  }

  #takeSnapshot({ effective, shadowed, diagnostics }) {
    this.definitions = new Map([...effective, ...shadowed].map((definition) => [definition.id, definition]));
    this.diagnostics = new Map();
    for (const one of diagnostics) this.diagnostics.set(one.path, [...(this.diagnostics.get(one.path) ?? []), one]);
    this.emit("change");
  }

  #apply(events) {
    for (const { type, definition, path, diagnostics } of events) {
      if (type === "removed") this.definitions.delete(definition.id);
      else if (definition) this.definitions.set(definition.id, definition);
      else if (type === "diagnostics" && diagnostics.length) this.diagnostics.set(path, diagnostics);
      else if (type === "diagnostics") this.diagnostics.delete(path);
    }
    this.emit("change");
  }
}
