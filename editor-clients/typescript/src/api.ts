// Written by `python -m tests.sdk.typescript_api`, from the daemon's own types.

export interface Anchor {
  file: string;
  symbol?: string;
  sketch: string;
  words?: string[];
}

export interface Brief {
  text: string;
  ids: string[];
  tokens: number;
  omitted: number;
  notices: string[];
}

export interface BriefRequest {
  /** Leave out what this agent's instruction files say */
  agent?: string | undefined;
  /** Add what clearly bears on this */
  prompt?: string | undefined;
  /** Most tokens to return */
  budget?: number | null | undefined;
}

export interface CaptureRequest {
  /** Any name, kept throughout */
  conversation: string;
  steps: readonly ConversationStep[];
  agent?: string | undefined;
  /** The prompts are your own words, and can set rules */
  trusted?: boolean | undefined;
}

export interface Captured {
  conversation: string;
  accepted: number;
}

export interface ContextRequest {
  /** What you are about to do */
  task?: string | null | undefined;
  /** architect, reviewer, tester, or your own */
  role?: string | null | undefined;
  /** Most tokens to return */
  budget?: number | null | undefined;
  agent?: string | undefined;
}

export interface ConversationStep {
  type: "end" | "prompt" | "reply" | "tool";
  /** The prompt, or the reply that ends a turn */
  text?: string | undefined;
  tool?: string | undefined;
  /** The line that a shell tool ran */
  command?: string | undefined;
  output?: string | undefined;
  failed?: boolean | null | undefined;
  /** Those that the tool read or wrote */
  files?: readonly string[] | undefined;
  writes?: boolean | undefined;
  /** Tells it from a like step just before it */
  id?: string | undefined;
}

export interface Entity {
  type: EntityType;
  name: string;
}

export type EntityType =
  | "file"
  | "symbol"
  | "package"
  | "commit"
  | "issue";

export interface ForgetRequest {
  id: string;
  erase?: boolean | undefined;
}

export interface Forgotten {
  ids: string[];
  erased: boolean;
  notices: string[];
}

export interface Grounds {
  branch?: string | null;
  head?: string | null;
  is_new_branch?: boolean;
  anchors?: Anchor[];
  remedy?: Remedy | null;
}

export interface Hit {
  id: string;
  title: string;
  summary: string;
  kind: Kind;
  state: State;
  score: number;
  weak: boolean;
  scope: Scope;
  source: Source;
  time: string;
  files: string[];
  ref: string | null;
  origin: string | null;
  author: string | null;
  pinned: boolean;
  note: string | null;
  repeats: number;
  why: Reason[];
  matched: string[];
}

export type Kind =
  | "note"
  | "fact"
  | "decision"
  | "risk"
  | "preference"
  | "style"
  | "task"
  | "fix"
  | "command"
  | "commit"
  | "session"
  | "card";

export type LinkType =
  | "mentions"
  | "fixes"
  | "supersedes"
  | "changes_with";

export interface ListRequest {
  kind?: Kind | null | undefined;
  /** A path, file name or folder */
  file?: string | null | undefined;
  /** A date, or an age such as 7d */
  since?: string | null | undefined;
  /** A date, or an age such as 7d */
  until?: string | null | undefined;
  state?: State | null | undefined;
  scope?: Scope | null | undefined;
  tag?: string | null | undefined;
  source?: Source | null | undefined;
  pinned?: boolean | null | undefined;
  offset?: number | undefined;
  limit?: number | undefined;
  /** Cut each text to this many characters */
  excerpt?: number | null | undefined;
}

export interface Listed {
  memories: Memory[];
  total: number;
  notices: string[];
  related: Related[];
}

export interface LookupRequest {
  kind?: Kind | null | undefined;
  /** A path, file name or folder */
  file?: string | null | undefined;
  /** A date, or an age such as 7d */
  since?: string | null | undefined;
  /** A date, or an age such as 7d */
  until?: string | null | undefined;
  state?: State | null | undefined;
  scope?: Scope | null | undefined;
  tag?: string | null | undefined;
  /** A commit hash or its start */
  commit?: string | null | undefined;
  /** A symbol, package or issue id */
  entity?: string | null | undefined;
  limit?: number | undefined;
}

export interface Memory {
  id: string;
  title: string;
  text: string;
  kind: Kind;
  state: State;
  scope: Scope;
  source: Source;
  confidence: number;
  time: string;
  created: string;
  updated: string;
  files: string[];
  commits: string[];
  events: string[];
  ref: string | null;
  session: string | null;
  grounds: Grounds | null;
  tags: string[];
  pinned: boolean;
  successor: string | null;
  sources: string[];
  origin: string | null;
  author: string | null;
  needs: string[];
  note: string | null;
  strength: number | null;
}

export type ModelState =
  | "loading"
  | "downloading"
  | "ready"
  | "unavailable"
  | "off";

export interface ModelStatus {
  name: string;
  state: ModelState;
  problem: string | null;
  downloaded_bytes: number;
  total_bytes: number;
  next: ModelStatus | null;
}

export interface ProjectStatus {
  id: string | null;
  root: string;
  events: number;
  last_event: string | null;
  excluded: boolean;
  spaces: string[];
}

export interface Reason {
  signal: string;
  label: string;
  points: number;
}

export interface RecallRequest {
  kind?: Kind | null | undefined;
  /** A path, file name or folder */
  file?: string | null | undefined;
  /** A date, or an age such as 7d */
  since?: string | null | undefined;
  /** A date, or an age such as 7d */
  until?: string | null | undefined;
  state?: State | null | undefined;
  scope?: Scope | null | undefined;
  tag?: string | null | undefined;
  /** A question, keywords or an error message */
  query: string;
  limit?: number | undefined;
  /** Say why each hit scored as it did */
  explain?: boolean | undefined;
}

export interface Recalled {
  hits: Hit[];
  notices: string[];
}

export interface RecordRequest {
  /** One self-contained point, with its reason */
  text: string;
  title?: string | null | undefined;
  /** Left out, it is worked out */
  kind?: Kind | null | undefined;
  files?: readonly string[] | undefined;
  tags?: readonly string[] | undefined;
  /** user: holds in every project */
  scope?: Scope | undefined;
}

export interface Related {
  entity: Entity;
  link: LinkType;
  count: number;
}

export interface Remedy {
  signatures: string[];
  pattern: string;
  is_suppression?: boolean;
  repeats?: number;
}

export type Scope =
  | "project"
  | "user";

export type Source =
  | "user"
  | "agent"
  | "editor"
  | "shell"
  | "conversation"
  | "git"
  | "import"
  | "repository"
  | "sidecar"
  | "pack";

export type State =
  | "active"
  | "stale"
  | "superseded"
  | "archived"
  | "closed";

export interface Status {
  pid: number;
  memories: number;
  pending: number;
  work: Work;
  without_vectors: number;
  kinds: Partial<Record<Kind, number>>;
  project: ProjectStatus | null;
  model: ModelStatus;
  paused: boolean;
  version: string;
  home: string;
  problems: string[];
  in_doubt: number;
  dropped: string[];
}

export interface UpdateRequest {
  id: string;
  text?: string | null | undefined;
  title?: string | null | undefined;
  kind?: Kind | null | undefined;
  files?: readonly string[] | null | undefined;
  /** closed: a task is done */
  state?: State | null | undefined;
  tags?: readonly string[] | null | undefined;
  pinned?: boolean | null | undefined;
  needs?: readonly string[] | null | undefined;
  /** Refuse if the memory's `updated` is no longer this */
  if_updated?: string | null | undefined;
}

export interface Work {
  events: number;
  steps: number;
  commits: number;
  contradictions: number;
  staleness: number;
  model: number;
  vectors: number;
  index: number;
  erasure: number;
  mirror: number;
  sync: number;
}

export interface Written {
  id: string;
  title: string;
  kind: Kind;
  state: State;
  scope: Scope;
  changed: boolean;
  redacted: boolean;
  superseded: Record<string, string>;
  in_doubt: string[];
  tasks: string[];
}

export const SHELLS: readonly string[] = [
  "bash",
  "exec",
  "powershell",
  "runcommand",
  "runinterminal",
  "runshellcommand",
  "shell",
];

export const READERS: readonly string[] = [
  "read",
  "readcode",
  "readfile",
  "view",
];

export const EDITORS: readonly string[] = [
  "strreplacebasededittool",
  "strreplaceeditor",
];

export const WRITERS: readonly string[] = [
  "applypatch",
  "create",
  "createfile",
  "edit",
  "editfiles",
  "editnotebookfile",
  "inserteditintofile",
  "multiedit",
  "multireplacestringinfile",
  "notebookedit",
  "replace",
  "replacestringinfile",
  "strreplacebasededittool",
  "strreplaceeditor",
  "write",
  "writecode",
  "writefile",
];

export const MIN_BUDGET = 50;
