// Finds the subagentd command. An editor started from a desktop often lacks the shell's PATH.

import { constants } from "node:fs";
import { access, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

/** The command, or else what is wrong with the setting. An empty setting is never wrong. */
export interface Located {
  path?: string;
  /** Changes when an installer replaces the command. */
  modified?: number;
  problem?: string;
}

/** No relative path is a candidate, since it could resolve inside a cloned repository. */
export function candidates(setting: string, env = process.env): string[] {
  const home = env.HOME ?? homedir();
  if (setting.includes("/")) return [setting.replace(/^~\//, () => `${home}/`)].filter((path) => isAbsolute(path));
  const data = env.XDG_DATA_HOME ?? join(home, ".local/share");
  const folders = [
    ...(env.PATH ?? "").split(delimiter),
    env.PIPX_BIN_DIR,
    env.UV_TOOL_BIN_DIR,
    env.XDG_BIN_HOME,
    join(home, ".local/bin"),
    join(env.PIPX_HOME ?? join(data, "pipx"), "venvs/subagentd/bin"),
    join(home, ".local/pipx/venvs/subagentd/bin"),
    join(env.UV_TOOL_DIR ?? join(data, "uv/tools"), "subagentd/bin"),
    "/usr/local/bin",
  ];
  return folders.flatMap((folder) => (folder && isAbsolute(folder) ? [join(folder, setting || "subagentd")] : []));
}

export async function locate(setting: string, env = process.env): Promise<Located> {
  const paths = candidates(setting, env);
  for (const path of paths) {
    try {
      await access(path, constants.X_OK);
      const file = await stat(path);
      if (file.isFile()) return { path, modified: file.mtimeMs };
    } catch {
      continue;
    }
  }
  return setting ? { problem: `"${setting}" ${await fault(setting, paths)}.` } : {};
}

async function fault(setting: string, [path]: string[]): Promise<string> {
  if (!setting.includes("/")) return "is not on PATH, nor where pipx and uv install commands";
  if (!path) return "is a relative path. Start it with / or ~/";
  const file = await stat(path).catch(() => undefined);
  if (!file) return "does not exist";
  return file.isDirectory() ? "is a folder. Name the command inside it" : "is not executable";
}
