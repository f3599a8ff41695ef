/** What sidecar adds to LSP. Only the fields that this extension reads are named. */

import type { Diagnostic, Range } from "vscode-languageclient";

/** The source of sidecar's own diagnostics, the hints. */
export const SOURCE = "sidecar";

/** The path of any file or folder in a project. Left out, it is the first workspace folder. */
export interface InProject {
  project?: string;
}

export interface MemoryRef extends InProject {
  id: string;
}

export interface Memory {
  id: string;
  title: string;
  kind: string;
  state: string;
  time: string;
  files: string[];
  /** Only in search results. */
  summary?: string;
  /** Why it is stale, or that it is from an unmerged branch. */
  note: string | null;
}

export interface Hit extends Memory {
  weak: boolean;
}

export interface Written {
  redacted: boolean;
}

export interface Status {
  memories: number;
  pending: number;
  paused: boolean;
  problems: string[];
}

export interface Requests {
  "sidecar/recall": [InProject & { query: string; limit: number }, { hits: Hit[]; notices: string[] }];
  "sidecar/lookup": [
    InProject & { file?: string; limit: number },
    { memories: Memory[]; total: number; notices: string[] },
  ];
  "sidecar/page": [MemoryRef, { title: string; markdown: string }];
  "sidecar/record": [InProject & { text: string; files: string[] }, Written];
  "workspace/executeCommand": [
    { command: "sidecar.rememberRange"; arguments: [{ uri: string; range: Range; text: string }] },
    Written,
  ];
  "sidecar/status": [InProject, Status];
  "sidecar/pause": [object, { paused: boolean }];
  "sidecar/resume": [object, { paused: boolean }];
}

export interface Notifications {
  "sidecar/diagnostics": { uri: string; diagnostics: Diagnostic[] };
  "sidecar/commit": object;
}

/** The commands that the server puts in code actions and lenses, each with its one argument. */
export interface ServerCommands {
  "sidecar.showMemory": MemoryRef;
  "sidecar.showFileMemories": { uri: string };
  "sidecar.rememberRange": { uri: string; range: Range };
}
