/** The typed client. Fields keep the names that they have in the HTTP API. */

import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { discovered, given, type Locator } from "./address.js";
import type * as api from "./api.js";
import { call, type Call } from "./http.js";

export interface ClientOptions {
  /** The project's folder. By default `SIDECAR_PROJECT`, or else the working directory. */
  project?: string | undefined;
  /** By default `SIDECAR_URL`. With neither, `sidecar view` is run to find the daemon, and starts it. */
  url?: string | undefined;
  /** For `url`. By default `SIDECAR_TOKEN`. */
  token?: string | undefined;
  /** Lets `url` name another machine. */
  allowRemote?: boolean | undefined;
  /** What to run in place of `sidecar`: a program, and any arguments. */
  command?: readonly string[] | undefined;
  /** By default `SIDECAR_HOME`, or else `~/.sidecar`. */
  home?: string | undefined;
  /** How long a call may take. By default 30,000. */
  timeoutMs?: number | undefined;
}

/** A request's fields, apart from those that a method takes by position. */
type Rest<Request, Taken extends keyof Request = never> = Omit<Request, Taken> & { signal?: AbortSignal };

export class Client {
  readonly #locate: Locator;
  readonly #project: string;
  readonly #timeoutMs: number;

  constructor(options: ClientOptions = {}) {
    const { SIDECAR_URL, SIDECAR_TOKEN, SIDECAR_HOME, SIDECAR_PROJECT } = process.env;
    const url = options.url ?? SIDECAR_URL;
    const folder = process.cwd();
    // A token that was handed over stands for a project of its own.
    const project = options.project ?? SIDECAR_PROJECT ?? (url || isCatchAll(folder) ? "" : folder);
    this.#locate = url
      ? given(url, options.token ?? SIDECAR_TOKEN, options.allowRemote ?? false)
      : discovered({ command: options.command ?? ["sidecar"], folder, home: options.home ?? SIDECAR_HOME });
    this.#project = !project || project.startsWith("~") ? project : resolve(project);
    this.#timeoutMs = options.timeoutMs ?? 30_000;
  }

  /** Remembers one self-contained point. */
  record(text: string, rest?: Rest<api.RecordRequest, "text">): Promise<api.Written> {
    return this.#call("POST", "/memories", { ...rest, text });
  }

  /** Searches by words and meaning. */
  recall(query: string, rest?: Rest<api.RecallRequest, "query">): Promise<api.Recalled> {
    return this.#call("POST", "/recall", { ...rest, query });
  }

  /** Reads a memory in full, which counts as a use of it. */
  fetch(id: string, rest?: Rest<object>): Promise<api.Memory> {
    return this.#call("GET", pathOf(id), { ...rest });
  }

  /** One page of memories, newest first. */
  list(rest?: Rest<api.ListRequest>): Promise<api.Listed> {
    return this.#call("GET", "/memories", { ...rest });
  }

  /** What is known about a file, an entity or a commit. */
  lookup(rest: Rest<api.LookupRequest>): Promise<api.Listed> {
    return this.#call("GET", "/lookup", { ...rest });
  }

  /** Changes the fields given. Fails with `conflict` if the memory's `updated` is no longer `if_updated`. */
  update(id: string, changes: Rest<api.UpdateRequest, "id">): Promise<api.Written> {
    return this.#call("PATCH", pathOf(id), { ...changes });
  }

  /** Archives a memory or, with `erase`, deletes it for good. */
  forget(id: string, rest?: Rest<api.ForgetRequest, "id">): Promise<api.Forgotten> {
    return this.#call("DELETE", pathOf(id), { ...rest });
  }

  /** A brief for a task. */
  context(task?: string, rest?: Rest<api.ContextRequest, "task">): Promise<api.Brief> {
    return this.#call("POST", "/context", { ...rest, task });
  }

  /** What a new conversation is told, with what clearly bears on `prompt`. The text may be empty. */
  brief(prompt?: string, rest?: Rest<api.BriefRequest, "prompt">): Promise<api.Brief> {
    return this.#call("POST", "/brief", { ...rest, prompt });
  }

  /** Learns from steps of a conversation. */
  capture(
    conversation: string,
    steps: readonly api.ConversationStep[],
    rest?: Rest<api.CaptureRequest, "conversation" | "steps">,
  ): Promise<api.Captured> {
    return this.#call("POST", "/capture", { ...rest, conversation, steps });
  }

  /** Counts, unfinished work and problems. */
  status(rest?: Rest<object>): Promise<api.Status> {
    return this.#call("GET", "/status", { ...rest });
  }

  #call<Result>(method: Call["method"], path: string, { signal, ...rest }: Rest<object> & Fields) {
    const fields = this.#project ? { ...rest, project: this.#project } : rest;
    return call(this.#locate, { method, path, fields }, this.#timeoutMs, signal) as Promise<Result>;
  }
}

type Fields = Record<string, unknown>;

/** Where a program starts when it has no project. To name it would make it one. */
function isCatchAll(folder: string): boolean {
  return folder === homedir() || folder === dirname(folder);
}

function pathOf(id: string): string {
  return `/memories/${encodeURIComponent(id)}`;
}
