// Types for subagentd.mjs. They name the fields that a list of agents needs; docs/protocol.md has the rest.

import { EventEmitter } from "node:events";

export interface Position {
  line: number;
  character: number;
}

/** `null` where the daemon cannot know. */
export type Access = ("read" | "write" | "run")[] | null;

export interface Verdict {
  outcome: "loads" | "cannot-start" | "blocked" | "merged" | "shadowed" | "inactive" | "rejected" | "unknown";
  reason: string;
  code: string | null;
  decided_by: string | null;
  winner: string | null;
  access: Access;
  programs: ("hook" | "mcp-server")[];
  unknown_tools: string[];
}

export interface Definition {
  id: string;
  name: string;
  description: string;
  state: "effective" | "shadowed" | "unloaded";
  shadowed_by: string | null;
  hosts: Record<string, "effective" | "shadowed" | "inactive" | "rejected">;
  verdicts: Record<string, Verdict>;
  unit: string | null;
  scope: string;
  plugin: string | null;
  path: string | null;
  real_path: string | null;
  model: string | null;
  tools: string[] | null;
  access: Access;
  /** The hosts in which it is shadowed, and still gives its fields to the winner. */
  merged_in: string[];
}

export interface Diagnostic {
  host: string;
  path: string | null;
  name: string | null;
  severity: "error" | "warning" | "info";
  code: string;
  message: string;
  range: { start: Position; end: Position } | null;
  ignored: boolean;
}

export interface Host {
  name: string;
  title: string;
  version: string;
  evidence: "run" | "source" | "sdk";
  /** Whether definitions of one name can merge. */
  merges: boolean;
}

export interface Status {
  version: string;
  protocol: number;
  instance: string;
  pid: number;
  watcher: { state: "watching" | "degraded"; reason: string | null };
  log_file: string | null;
  hosts: Host[];
  variables: string[];
}

export interface HostSources {
  in_use: boolean;
  searched: { path: string; scope: string; exists: boolean }[];
  settings: string[];
  suffixes: string[];
}

export interface Unit {
  path: string;
  kind: "package" | "plugin" | "collection";
}

export interface Checked {
  diagnostics: Diagnostic[];
  files: number;
}

export interface Sources {
  hosts: Record<string, HostSources>;
  units: Unit[];
  markers: string[];
}

export interface View {
  workspace?: string | undefined;
  project?: boolean;
  host?: string;
  env?: Record<string, string | undefined>;
  [parameter: string]: unknown;
}

interface Results {
  status: Status;
  sources: Sources;
  check: Checked;
  get: { definition: Definition & { prompt: string } };
}

type Result<Method> = Method extends keyof Results ? Results[Method] : unknown;

export class Connection extends EventEmitter<{
  connect: [];
  disconnect: [];
  changed: [{ subscription: number; revision: number; events: unknown[] }];
  trouble: [Error];
}> {
  constructor(command?: string);
  readonly status: Status | undefined;
  readonly env: Record<string, string | undefined>;
  request<Method extends string>(
    method: Method,
    params?: object,
    onResult?: (result: Result<Method>) => void,
  ): Promise<Result<Method>>;
  dispose(): void;
}

export class Agents extends EventEmitter<{ change: []; trouble: [Error] }> {
  constructor(view: View, daemon?: string | Connection);
  readonly definitions: ReadonlyMap<string, Definition>;
  readonly unloaded: ReadonlyMap<string | null, Definition[]>;
  readonly diagnostics: ReadonlyMap<string | null, Diagnostic[]>;
  readonly effective: Definition[];
  readonly live: boolean;
  readonly status: Status | undefined;
  call<Method extends string>(method: Method, params?: object): Promise<Result<Method>>;
  dispose(): void;
}
