/** Telling sidecar what other tools say about files, in true order with the edits. */

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Diagnostic, Disposable, EventEmitter, languages, type Uri, window } from "vscode";
import type * as lsp from "vscode-languageclient";
import type { Connection } from "./connection";
import { SOURCE } from "./protocol";

const MAX_PER_FILE = 500;
const MAX_MESSAGE_CHARS = 4000;
const FILES_PER_BATCH = 25;
const PAUSE_BETWEEN_BATCHES_MS = 25;

export class DiagnosticsForwarder {
  private readonly forwarded = new EventEmitter<void>();
  readonly onDidForward = this.forwarded.event;

  /** A digest of each list that the server holds, unless it is empty. */
  private readonly sent = new Map<string, string>();
  private readonly waiting = new Map<string, Uri>();
  private isDraining = false;
  private readonly listeners: Disposable;

  constructor(private readonly connection: Connection) {
    this.listeners = Disposable.from(
      languages.onDidChangeDiagnostics(({ uris }) => this.enqueue(uris)),
      connection.onDidChange(() => this.startOver()),
    );
  }

  /**
   * VS Code announces diagnostics late, and the queue adds to that. A list that came before an edit must
   * not be sent after it, where it would pass for the edit's result. Nothing here awaits before `next`,
   * because that would let later messages overtake.
   */
  readonly middleware: lsp.Middleware = {
    didOpen: (document, next) => this.resendAfter(next(document), document.uri),
    didClose: (document, next) => this.resendAfter(next(document), document.uri),
    didChange: (event, next) => {
      void this.forward(event.document.uri);
      return next(event);
    },
    didSave: (document, next) => {
      void this.forward(document.uri);
      return next(document);
    },
  };

  dispose(): void {
    this.listeners.dispose();
    this.waiting.clear();
  }

  private startOver(): void {
    this.sent.clear();
    this.waiting.clear();
    this.enqueue(languages.getDiagnostics().map(([uri]) => uri));
  }

  /** The server may drop what it knows of a file when that is opened or closed. */
  private resendAfter(notification: Promise<void>, uri: Uri): Promise<void> {
    if (this.sent.has(uri.toString())) this.sent.set(uri.toString(), "unknown");
    void this.forward(uri);
    return notification;
  }

  private enqueue(uris: readonly Uri[]): void {
    if (this.connection.health.state !== "running") return;
    for (const uri of uris) {
      if (uri.scheme === "file") this.waiting.set(uri.toString(), uri);
    }
    // What is on screen does not wait behind a whole project's errors.
    for (const { document } of window.visibleTextEditors) {
      if (this.waiting.has(document.uri.toString())) void this.forward(document.uri);
    }
    if (!this.isDraining) void this.drain();
  }

  private async drain(): Promise<void> {
    this.isDraining = true;
    try {
      let count = 0;
      // A map's iterator also visits what is added meanwhile.
      for (const uri of this.waiting.values()) {
        await this.forward(uri);
        if (++count % FILES_PER_BATCH === 0) await sleep(PAUSE_BETWEEN_BATCHES_MS);
      }
    } finally {
      this.isDraining = false;
    }
  }

  private async forward(file: Uri): Promise<void> {
    const uri = file.toString();
    this.waiting.delete(uri);
    const diagnostics = othersDiagnostics(file);
    const digest = diagnostics.length ? digestOf(diagnostics) : undefined;
    if (digest === this.sent.get(uri)) return;
    if (digest) this.sent.set(uri, digest);
    else this.sent.delete(uri);
    await this.connection.notify("sidecar/diagnostics", { uri, diagnostics });
    this.forwarded.fire();
  }
}

/** Sorted, so that errors survive the cut, and so that the order in which tools answer is no change. */
function othersDiagnostics(uri: Uri): lsp.Diagnostic[] {
  return languages
    .getDiagnostics(uri)
    .filter(({ source }) => source !== SOURCE)
    .sort((a, b) => a.severity - b.severity || a.range.start.compareTo(b.range.start))
    .slice(0, MAX_PER_FILE)
    .map(toProtocol);
}

function toProtocol({ range: { start, end }, severity, message, source, code }: Diagnostic): lsp.Diagnostic {
  return {
    range: {
      start: { line: start.line, character: start.character },
      end: { line: end.line, character: end.character },
    },
    // VS Code counts from 0, and LSP from 1.
    severity: (severity + 1) as lsp.DiagnosticSeverity,
    message: message.slice(0, MAX_MESSAGE_CHARS),
    source,
    code: code && typeof code === "object" ? code.value : code,
  };
}

function digestOf(diagnostics: lsp.Diagnostic[]): string {
  return createHash("sha256").update(JSON.stringify(diagnostics)).digest("base64");
}
