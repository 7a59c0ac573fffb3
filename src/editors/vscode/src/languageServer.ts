// Runs `subagentd lsp` for the files that selector.ts picks. The server does all the judging.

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
import { reportedPatterns, searchPatterns } from "./selector.js";
import type { FolderState } from "./state.js";

class PlainTextClient extends LanguageClient {
  constructor(command: string, alsoHosts: string[], patterns: string[], outputChannel: vscode.LogOutputChannel) {
    super(
      "subagentd",
      "Subagents",
      { command, args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: filters(patterns),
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

function filters(patterns: string[]) {
  return patterns.map((pattern) => ({ scheme: "file", pattern }));
}

export class LanguageServer {
  readonly #command: string;
  readonly #alsoHosts: string[];
  readonly #log: vscode.LogOutputChannel;
  #patterns = new Set<string>();
  #client: LanguageClient | undefined;
  #steps = Promise.resolve();

  constructor(command: string, alsoHosts: string[], log: vscode.LogOutputChannel) {
    this.#command = command;
    this.#alsoHosts = alsoHosts;
    this.#log = log;
  }

  /** A client's selector is fixed, so a new pattern takes a new client. One that is no longer needed does not. */
  follow(folders: FolderState[]): void {
    const searched = searchPatterns(folders);
    const selector = filters(searched);
    const unmatched = vscode.workspace.textDocuments
      .filter((document) => document.uri.scheme === "file" && !vscode.languages.match(selector, document))
      .map((document) => document.uri.fsPath);
    const patterns = [...searched, ...reportedPatterns(folders, unmatched)];
    if (patterns.every((pattern) => this.#patterns.has(pattern))) return;
    const wanted = (this.#patterns = new Set(patterns));
    void this.#replaceClient(() =>
      wanted === this.#patterns ? new PlainTextClient(this.#command, this.#alsoHosts, patterns, this.#log) : undefined,
    );
  }

  /** The next `follow` starts it again. */
  stop(): Promise<void> {
    this.#patterns = new Set();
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
