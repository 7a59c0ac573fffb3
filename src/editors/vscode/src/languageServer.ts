// Runs `subagentd lsp` for files with the endings that the daemon names. The server finds out which of them matter.
// Not by language, since VS Code and other extensions give agent files languages of their own.

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  HoverRequest,
  LanguageClient,
  MarkupContent,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
  type ClientCapabilities,
} from "vscode-languageclient/node";

class PlainTextClient extends LanguageClient {
  constructor(command: string, alsoHosts: string[], suffixes: string[], outputChannel: vscode.LogOutputChannel) {
    super(
      "subagentd",
      "Subagents",
      { command, args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: suffixes.map((suffix) => ({ scheme: "file", pattern: `**/*${suffix}` })),
        initializationOptions: { alsoHosts },
        outputChannel,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: { provideHover: (document, position, token) => this.#hover(document, position, token) },
      },
    );
    // The view already shows the daemon's health, and a notification would turn a crafted path into a link.
    this.onNotification(ShowMessageNotification.type, ({ message }) => {
      outputChannel.warn(message);
    });
  }

  protected override fillInitializeParams(params: Parameters<LanguageClient["fillInitializeParams"]>[0]): void {
    super.fillInitializeParams(params);
    const { textDocument }: ClientCapabilities = params.capabilities;
    if (textDocument?.hover) textDocument.hover.contentFormat = ["plaintext"];
  }

  /** A hover quotes the file. VS Code turns an address into a link even in plain text, but not in a code block. */
  async #hover(document: vscode.TextDocument, position: vscode.Position, token: vscode.CancellationToken) {
    const params = this.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
    const hover = await this.sendRequest(HoverRequest.type, params, token);
    if (!hover || !MarkupContent.is(hover.contents)) return undefined;
    const fence = "`".repeat(Math.max(2, ...(hover.contents.value.match(/`+/g) ?? []).map((run) => run.length)) + 1);
    const text = new vscode.MarkdownString(`${fence}plaintext\n${hover.contents.value}\n${fence}`);
    return new vscode.Hover(text, this.protocol2CodeConverter.asRange(hover.range));
  }
}

export class LanguageServer {
  readonly #command: string;
  readonly #alsoHosts: string[];
  readonly #log: vscode.LogOutputChannel;
  #suffixes = new Set<string>();
  #client: LanguageClient | undefined;
  #steps = Promise.resolve();

  constructor(command: string, alsoHosts: string[], log: vscode.LogOutputChannel) {
    this.#command = command;
    this.#alsoHosts = alsoHosts;
    this.#log = log;
  }

  /** A client's selector is fixed, so a new ending takes a new client. One that is no longer needed does not. */
  follow(suffixes: string[]): void {
    if (suffixes.every((suffix) => this.#suffixes.has(suffix))) return;
    const wanted = (this.#suffixes = new Set(suffixes));
    void this.#replaceClient(() =>
      wanted === this.#suffixes ? new PlainTextClient(this.#command, this.#alsoHosts, suffixes, this.#log) : undefined,
    );
  }

  /** The next `follow` starts it again. */
  stop(): Promise<void> {
    this.#suffixes = new Set();
    return this.#replaceClient(() => undefined);
  }

  /** In turn, because a client cannot be stopped while it starts. */
  #replaceClient(next: () => LanguageClient | undefined): Promise<void> {
    const report = (error: unknown) => {
      this.#log.error(String(error));
    };
    this.#steps = this.#steps.then(async () => {
      if (this.#client?.state === State.Running) await this.#client.dispose().catch(report);
      this.#client = next();
      await this.#client?.start().catch(report);
    });
    return this.#steps;
  }
}
