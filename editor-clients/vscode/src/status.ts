/** The status bar item: the one place where sidecar speaks unasked. */

import { commands, Disposable, StatusBarAlignment, window, workspace } from "vscode";
import type { Middleware } from "vscode-languageclient";
import type { Connection } from "./connection";
import { activeProject } from "./project";
import type { Status } from "./protocol";
import { memories, messageOf, plain } from "./text";

const SETTLE_MS = 1000;
const FLASH_MS = 6000;

export class StatusItem {
  /** What the daemon last said, or why it could not. */
  private known: Status | string | undefined;
  private readonly item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  private readonly listeners: Disposable;
  private timer: NodeJS.Timeout | undefined;
  private latestRefresh = 0;

  constructor(private readonly connection: Connection) {
    this.item.name = "sidecar";
    this.item.command = "sidecar.menu";
    // It follows events and does not poll, which would undo `sidecar stop`.
    this.listeners = Disposable.from(
      connection.onDidChange(() => void this.refresh()),
      window.onDidChangeActiveTextEditor(() => this.refreshSoon()),
      workspace.onDidSaveTextDocument(() => this.refreshSoon()),
    );
    this.draw();
    this.item.show();
  }

  /** The server has lenses asked for again when memories change, whoever changed them. */
  readonly middleware: Middleware = {
    provideCodeLenses: (document, token, next) => {
      this.refreshSoon();
      return next(document, token);
    },
  };

  get isPaused(): boolean {
    return typeof this.known === "object" && this.known.paused;
  }

  get problem(): string | undefined {
    return typeof this.known === "string" ? this.known : undefined;
  }

  refreshSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), SETTLE_MS);
  }

  async refresh(): Promise<void> {
    clearTimeout(this.timer);
    const refresh = ++this.latestRefresh;
    const known = await this.ask();
    if (refresh !== this.latestRefresh) return;
    const countBefore = typeof this.known === "object" ? this.known.memories : undefined;
    this.known = known;
    this.draw();
    if (typeof known !== "object" || known.paused) return;
    // Ask until the count stands still: the first answer can come before the history is read.
    if (known.pending || known.memories !== countBefore) this.refreshSoon();
  }

  /** The outcome of a command, said in passing. */
  flash(message: string): void {
    window.setStatusBarMessage(`sidecar: ${plain(message)}`, FLASH_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.latestRefresh++;
    this.listeners.dispose();
    this.item.dispose();
  }

  private async ask(): Promise<Status | string | undefined> {
    if (this.connection.health.state === "starting") return undefined;
    return this.connection.request("sidecar/status", { project: activeProject() }).catch(messageOf);
  }

  private draw(): void {
    const [icon, label, tooltip] = this.describe();
    this.item.text = `$(${icon}) ${label}`;
    this.item.tooltip = tooltip;
    this.item.accessibilityInformation = { label: `${label}. ${tooltip}` };
    void commands.executeCommand("setContext", "sidecar.paused", this.isPaused);
  }

  private describe(): [icon: string, label: string, tooltip: string] {
    const known = this.known;
    if (known === undefined) return ["archive", "sidecar", "sidecar is starting."];
    if (typeof known === "string") {
      const isMissing = this.connection.health.state === "missing";
      return ["circle-slash", isMissing ? "sidecar not found" : "sidecar unavailable", known];
    }
    const count = memories(known.memories);
    const tooltip = [`sidecar holds ${count} for this project.`, ...known.problems].join("\n");
    if (known.paused) return ["debug-pause", "sidecar paused", `Nothing is being captured. ${tooltip}`];
    return ["archive", count, tooltip];
  }
}
