// Real VS Code with the packaged extension installed: code-server, in Chromium. tests/editors/test_vscode.py provides
// the scratch home folder, and a network namespace in which a server without a password exposes nothing.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

const PATIENCE_MS = 120_000;
const ADDRESS = "127.0.0.1:8080";
const CONTAINER = '[id="workbench.view.extension.subagentd"]';

export function variable(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set: run \`make test-vscode\``);
}

/** A path in the scratch folder, which contains `home`. */
export function scratch(path: string): string {
  return resolve(variable("HOME"), "..", path);
}

export function save(path: string, text: string, mode = 0o644): void {
  mkdirSync(dirname(scratch(path)), { recursive: true });
  writeFileSync(scratch("draft"), text, { mode });
  renameSync(scratch("draft"), scratch(path));
}

export async function eventually(check: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(25);
  }
}

/** Whatever concerns typing is left at its default. */
export function saveSettings(more: object = {}): void {
  const settings = {
    "window.autoDetectColorScheme": true,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "git.enabled": false,
    "files.autoSave": "off",
    "editor.minimap.enabled": false,
  };
  save("code/User/settings.json", JSON.stringify({ ...settings, ...more }));
}

export class Workbench {
  private constructor(
    readonly page: Page,
    private readonly browser: Browser,
    private readonly server: ChildProcess,
  ) {}

  static async start(): Promise<Workbench> {
    saveSettings({ "chat.disableAIFeatures": true });
    const folders = ["--user-data-dir", scratch("code"), "--extensions-dir", scratch("extensions")];
    execFileSync("code-server", [...folders, "--install-extension", variable("SUBAGENTD_VSIX")]);
    const disabled = ["telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy"];
    const flags = ["--bind-addr", ADDRESS, "--auth", "none", ...disabled.map((feature) => `--disable-${feature}`)];
    const server = spawn("code-server", [...folders, ...flags], { stdio: "ignore" });
    server.unref();
    await eventually(() => fetch(`http://${ADDRESS}/healthz`));
    const browser = await chromium.launch({ executablePath: variable("CHROMIUM") });
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, colorScheme: "dark" });
    page.setDefaultTimeout(PATIENCE_MS);
    return new Workbench(page, browser, server);
  }

  /** code-server sometimes opens a workspace file with no folders, so it is opened until the Explorer shows them. */
  async openWorkspace(path: string): Promise<void> {
    const kind = path.endsWith(".code-workspace") ? "workspace" : "folder";
    await eventually(async () => {
      await this.page.goto(`http://${ADDRESS}/?${kind}=${encodeURIComponent(scratch(path))}`);
      await this.statusItem.waitFor();
      await this.page.keyboard.press("Control+Shift+E");
      await this.page.locator(".explorer-folders-view").waitFor({ timeout: 5000 });
    });
    await this.statusItem.click();
    await this.pane.waitFor();
  }

  /** The Agents view alone. Outside it, a file's name would match in the Explorer too. */
  get pane(): Locator {
    return this.page.locator(`${CONTAINER} .pane`).first();
  }

  get changes(): Locator {
    return this.page.locator(`${CONTAINER} .pane`).nth(1);
  }

  get statusItem(): Locator {
    return this.page.locator('[id="subagentd.subagentd.status"]');
  }

  row(text: string | RegExp, pane = this.pane): Locator {
    return pane.getByRole("treeitem").filter({ hasText: text }).first();
  }

  /** The visible rows, as `label | description`, indented by level. */
  async outline(pane: Locator): Promise<string> {
    const lines = await pane.getByRole("treeitem").evaluateAll((rows) =>
      rows
        .sort((a, b) => Number(a.dataset.index) - Number(b.dataset.index))
        .map((row) => {
          const texts = [".label-name", ".label-description"].map((part) => row.querySelector(part)?.textContent);
          return "  ".repeat(Number(row.ariaLevel) - 1) + texts.filter(Boolean).join(" | ");
        }),
    );
    return lines.join("\n");
  }

  async treeShows(pattern: RegExp, pane = this.pane): Promise<void> {
    await eventually(async () => {
      assert.match(await this.outline(pane), pattern);
    });
  }

  /**
   * For a tree with many open rows. VS Code now and then draws one of those without its children, until the next
   * drawing. Clearing the filters draws the same data again, and asks the daemon nothing.
   */
  async largeTreeShows(pattern: RegExp): Promise<void> {
    let drawn = Date.now();
    await eventually(async () => {
      if (Date.now() - drawn > 5000) {
        await this.command("Subagents: Clear Filters");
        drawn = Date.now();
      }
      assert.match(await this.outline(this.pane), pattern);
    });
  }

  async shows(target: Locator | string, pattern: RegExp): Promise<void> {
    const locator = typeof target === "string" ? this.page.locator(target) : target;
    await eventually(async () => {
      assert.match((await locator.allInnerTexts()).join("\n").replaceAll("\u00a0", " "), pattern);
    });
  }

  /** VS Code drops a request for a popup if the focus or the diagnostics change just then, so ask until it opens. */
  async popUp(ask: () => Promise<void>, selector: string, text: RegExp): Promise<void> {
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await ask();
      await this.page.locator(selector, { hasText: text }).first().waitFor({ timeout: 5000 });
    });
  }

  /** Types in the quick open box, and takes the entry that contains `entry`. */
  async pick(typed: string, entry: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(typed);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: entry }).first().click();
  }

  async command(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  async openFile(path: string): Promise<void> {
    const name = path.split("/").at(-1) ?? "";
    await this.pick(scratch(path), name);
    await this.page.locator(`.editor-instance .monaco-editor.focused[data-uri$="${path}"]`).waitFor();
  }

  /** As a person does: with a pause in which a list can open before each line's last key, and before its Enter. */
  async type(text: string): Promise<void> {
    const { keyboard } = this.page;
    for (const line of text.split("\n").slice(0, -1)) {
      await keyboard.press("Shift+Home"); // so that the editor's own indentation is typed over
      for (const keys of [line.slice(0, -1), line.slice(-1)]) {
        await keyboard.type(keys);
        await sleep(150);
      }
      await keyboard.press("Enter");
    }
  }

  /** In both themes, if SUBAGENTD_SCREENSHOTS names a folder. */
  async screenshot(name: string): Promise<void> {
    const folder = process.env.SUBAGENTD_SCREENSHOTS;
    if (!folder) return;
    for (const colorScheme of ["light", "dark"] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(colorScheme === "light" ? ".monaco-workbench.vs" : ".monaco-workbench.vs-dark").waitFor();
      await sleep(500); // the colours fade
      await this.page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
    }
  }

  async widenSideBar(pixels: number): Promise<void> {
    const box = (await this.page.locator(".part.sidebar").boundingBox()) ?? assert.fail("no side bar");
    await this.page.mouse.move(box.x + box.width, 400);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + pixels, 400);
    await this.page.mouse.up();
  }

  async stop(): Promise<void> {
    await this.browser.close();
    this.server.kill();
  }
}
