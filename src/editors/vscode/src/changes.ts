// The Changes view: `subagentd diff HEAD` for each workspace folder. It runs only while the view is visible.

import { execFile, type ExecFileException } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";
import { changeRows, type Report } from "./changeRows.js";
import { paced } from "./pacing.js";
import { errorRow, folderRows, LOADING, type Row } from "./rows.js";
import type { Session } from "./session.js";
import type { FolderState } from "./state.js";
import { Tree } from "./tree.js";

const run = promisify(execFile);
const MOST_OUTPUT = 64 * 1024 * 1024;
const NO_COMMIT = "No commit to compare with yet";
const NO_REPOSITORY = "Not in a git repository";

export class Changes {
  readonly #tree = new Tree("subagentd.changes", () => {
    this.refresh();
  });
  readonly #session: () => Session | undefined;
  readonly #disposal = new AbortController();
  #heads = "";

  constructor(session: () => Session | undefined) {
    this.#session = session;
    this.#tree.show(() => [LOADING]);
  }

  readonly refresh = paced(500, async () => {
    if (!this.#tree.isVisible) return;
    const session = this.#session();
    if (!session?.status) {
      this.#tree.show(() => [], session ? "Waiting for the daemon." : "The subagentd command was not found.");
      return;
    }
    const { folders } = session;
    const heads = await Promise.all(folders.map(head));
    this.#heads = heads.join();
    const rows = await Promise.all(folders.map((folder, index) => this.#compare(session, folder, heads[index])));
    this.#tree.show(() => folderRows(folders, (folder) => ({ children: rows[folders.indexOf(folder)] ?? [] })));
  });

  /** Git is asked, because where it keeps HEAD depends on worktrees and on how it stores references. */
  async poll(): Promise<void> {
    if (!this.#tree.isVisible) return;
    const heads = await Promise.all(this.#session()?.folders.map(head) ?? []);
    if (heads.join() !== this.#heads) this.refresh();
  }

  dispose(): void {
    this.#disposal.abort();
    this.#tree.dispose();
  }

  async #compare({ command, status }: Session, { path }: FolderState, commit: string | undefined): Promise<Row[]> {
    if (commit === NO_COMMIT || commit === NO_REPOSITORY) return [{ key: "none", label: commit, icon: "info" }];
    try {
      const env = { ...process.env, COLUMNS: "1000", NO_COLOR: "1" };
      const options = { cwd: path, env, maxBuffer: MOST_OUTPUT, signal: this.#disposal.signal };
      const { stdout } = await run(command, ["diff", "HEAD", "--json"], options);
      return changeRows(JSON.parse(stdout) as Report, status?.hosts ?? []);
    } catch (error) {
      const { stderr, message } = error as ExecFileException;
      return [errorRow(stderr ? stderr.replace(/^Error: /, "").trim() : message)];
    }
  }
}

/** The commit, or why there is none. Any other failure is left for `diff` to explain. */
async function head({ path }: FolderState): Promise<string> {
  if (!path) return NO_REPOSITORY;
  try {
    const options = { cwd: homedir(), env: { ...process.env, LC_ALL: "C" } };
    return (await run("git", ["-C", path, "rev-parse", "--verify", "--quiet", "HEAD"], options)).stdout;
  } catch (error) {
    const { code, stderr } = error as ExecFileException;
    return code === 1 ? NO_COMMIT : stderr?.includes("not a git repository") ? NO_REPOSITORY : "";
  }
}
