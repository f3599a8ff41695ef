/** The parts of the API's answers that the viewer reads. `sidecar/model` says what they mean. */
declare namespace Api {
  interface Routes {
    "GET /memories": { memories: Memory[]; total: number };
    "POST /memories": Written;
    "PATCH /memories/{id}": Written;
    "DELETE /memories/{id}": { notices: string[] };
    "GET /memories/{id}/detail": Detail;
    "POST /recall": { hits: Hit[]; notices: string[] };
    "GET /graph": Graph;
    "POST /brief": Brief;
    "GET /conversations": { conversations: Conversation[]; total: number };
    "GET /conversations/{id}": Timeline;
    "GET /review": Review;
    "POST /review": unknown;
    "GET /coordination": Board;
    "POST /coordination": unknown;
    "GET /changes": { changes: Change[] };
    "POST /changes/{change}/undo": { restored: string[]; left: string[] };
    "GET /projects": { projects: Project[] };
    "GET /status": Status;
    "GET /health": { tools: Check[]; agents: string[] };
    "GET /trends": { days: Day[] };
    "POST /pause": unknown;
    "POST /resume": unknown;
  }

  type Kind = (typeof import("../static/core/words.js").KINDS)[number];
  type State = (typeof import("../static/core/words.js").STATES)[number];
  type Scope = "project" | "user";

  interface Session {
    token: string;
    project: string | null;
    version: string;
  }

  interface Problem {
    error?: { code: string; message: string };
  }

  interface Board {
    agents: Agent[];
    leases: Lease[];
    signals: Signal[];
    tasks: Task[];
    problems: string[];
  }

  interface Agent {
    name: string;
    aliases: string[];
    folder: string;
    seen: string;
  }

  interface Lease {
    file: string | null;
    task: string | null;
    holder: string;
    reason: string;
    expires: string;
  }

  interface Signal {
    sender: string;
    to: string;
    text: string;
    sent: string;
    heard_by: string[];
  }

  interface Task {
    id: string;
    title: string;
    status: "ready" | "claimed" | "waiting";
    holder: string | null;
    awaits: string[];
  }

  interface Mention {
    id: string;
    title: string;
    kind: Kind;
    state: State;
  }

  interface Summary extends Mention {
    scope: Scope;
    source: string;
    time: string;
    files: string[];
    origin: string | null;
    author: string | null;
    pinned: boolean;
    note: string | null;
  }

  interface Memory extends Summary {
    text: string;
    confidence: number;
    updated: string;
    commits: string[];
    tags: string[];
    strength: number | null;
    grounds: { branch?: string | null } | null;
  }

  interface Hit extends Summary {
    summary: string;
    score: number;
    weak: boolean;
    why: { signal: string; label: string; points: number }[];
    matched: string[];
  }

  interface Written extends Mention {
    changed: boolean;
    redacted: boolean;
    superseded: Record<string, string>;
    in_doubt: string[];
  }

  interface Element {
    tag: string;
    children?: (Element | string)[];
    href?: string;
    language?: string;
    start?: number;
  }

  interface Detail {
    memory: Memory;
    body: Element[];
    sources: Mention[];
    needs: Mention[];
    successor: Mention | null;
    supersedes: Mention[];
    conversation: string | null;
    history: { change: Change; text: string | null }[];
  }

  interface Revision {
    memory: string;
    action: "create" | "update" | "forget" | "retract";
    kind: Kind;
    state: State;
    title: string | null;
  }

  interface Change {
    id: string;
    time: string;
    actor: string;
    reason: string;
    scope: Scope;
    revisions: Revision[];
    total: number;
  }

  interface Doubt {
    earlier: Memory;
    later: Memory;
    reason: string;
  }

  interface Review {
    contradictions: Doubt[];
    contradictions_total: number;
    stale: Memory[];
    stale_total: number;
    conflicts: { message: string }[];
  }

  interface Node {
    id: string;
    type: "memory" | "file" | "symbol" | "package" | "commit" | "issue";
    name: string;
    title?: string;
    kind?: Kind;
    state?: State;
    pack?: string;
  }

  interface Link {
    source: string;
    type: "mentions" | "fixes" | "supersedes" | "changes_with";
    target: string;
    count: number;
  }

  interface Graph {
    centres: string[];
    nodes: Node[];
    links: Link[];
    omitted: number;
    notices: string[];
  }

  interface Conversation {
    id: string;
    agent: string;
    title: string;
    start: string;
    end: string;
    prompts: number;
    steps: number;
  }

  interface Moment {
    time: string;
    type: "prompt" | "reply" | "tool" | "save" | "errors" | "cleared" | "commit" | "notice";
    text?: string;
    tool?: string;
    output?: string;
    failed?: boolean;
    files?: string[];
    writes?: boolean;
    subagent?: string;
    memories?: Mention[];
  }

  interface Timeline {
    conversation: Conversation;
    moments: Moment[];
    omitted: number;
    summary: Mention | null;
  }

  interface Brief {
    text: string;
    ids: string[];
    tokens: number;
    omitted: number;
    notices: string[];
  }

  interface Project {
    folders: string[];
    missing: string[];
    is_current: boolean;
  }

  interface Model {
    name: string;
    state: "loading" | "downloading" | "ready" | "unavailable" | "off";
    problem: string | null;
    downloaded_bytes: number;
    total_bytes: number;
    next: Model | null;
  }

  interface Status {
    memories: number;
    pending: number;
    work: Record<string, number>;
    without_vectors: number;
    project: { last_event: string | null; excluded: boolean } | null;
    model: Model;
    paused: boolean;
    version: string;
    home: string;
    problems: string[];
  }

  interface Check {
    name: string;
    ok: boolean;
    detail: string;
    essential: boolean;
  }

  interface Day {
    date: string;
    learned: Partial<Record<Kind, number>>;
    total: number;
    used: number;
  }
}
