// The counts and the daemon's health, in the status bar.

import * as vscode from "vscode";
import type { Health } from "./session.js";
import { type Counts, plural } from "./state.js";

const HEALTH: Record<Health["state"], { word: string; sentence: string }> = {
  missing: { word: "not installed", sentence: "The subagentd command was not found." },
  misconfigured: { word: "wrong path", sentence: "The subagentd command was not found." },
  connecting: { word: "connecting", sentence: "Connecting to the daemon…" },
  failed: { word: "no daemon", sentence: "The daemon cannot be reached. Trying again." },
  stalled: { word: "not responding", sentence: "The daemon is not responding, so the list may be out of date." },
  outdated: { word: "restart needed", sentence: "The daemon and the command are different versions." },
  degraded: { word: "degraded", sentence: "The daemon's watcher is degraded, so changes can appear late." },
  watching: { word: "", sentence: "The daemon is watching." },
};

/** It can become a link, so it quotes the user's own setting, and never the daemon's words. */
export function healthSentence(health: Health): string {
  const cause = health.state === "misconfigured" ? ` In the setting subagentd.path, ${health.detail}` : "";
  return HEALTH[health.state].sentence + cause;
}

export class StatusBar implements vscode.Disposable {
  readonly #item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);

  constructor() {
    this.#item.name = "Subagents";
    this.#item.command = "subagentd.agents.focus";
    this.#item.show();
  }

  /** `counts` is absent while there is no answer to count. */
  show(health: Health, counts: Counts | undefined): void {
    const { word, sentence } = HEALTH[health.state];
    const parts = [
      "$(hubot)",
      counts ? plural(counts.agents, "agent") : "Subagents",
      counts?.errors && `$(error) ${counts.errors}`,
      counts?.warnings && `$(warning) ${counts.warnings}`,
      word && `(${word})`,
    ];
    const totals =
      counts &&
      `${plural(counts.agents, "agent")} loaded, ${plural(counts.errors, "error")}, ${plural(counts.warnings, "warning")}.`;
    const isWell = health.state === "watching" || health.state === "connecting";
    this.#item.text = parts.filter(Boolean).join(" ");
    this.#item.tooltip = [totals, sentence, "detail" in health && health.detail].filter(Boolean).join("\n");
    this.#item.backgroundColor = isWell ? undefined : new vscode.ThemeColor("statusBarItem.warningBackground");
  }

  dispose(): void {
    this.#item.dispose();
  }
}
