/** The life of `sidecar lsp`. A failure changes `health` and reaches the log, and never interrupts. */

import { homedir } from "node:os";
import { EventEmitter, type LogOutputChannel, workspace } from "vscode";
import { LanguageClient, type Middleware, RevealOutputChannelOn, State } from "vscode-languageclient/node";
import { findProgram, NotFound, type Program } from "./program";
import type { Notifications, Requests } from "./protocol";
import { messageOf } from "./text";

export type Health = { state: "starting" | "running" } | { state: "missing" | "failed"; reason: string };

export class Connection {
  health: Health = { state: "starting" };
  program: Program | undefined;
  /** Filled in before the first start. */
  readonly middleware: Middleware = {};

  private readonly changed = new EventEmitter<Health>();
  readonly onDidChange = this.changed.event;
  private client: LanguageClient | undefined;
  private turn = Promise.resolve();

  constructor(private readonly log: LogOutputChannel) {}

  /** Look for sidecar afresh, and start it with the current settings. */
  restart(): Promise<void> {
    return (this.turn = this.turn.then(async () => {
      await this.stop();
      try {
        this.program = await findProgram();
        this.start(this.program);
      } catch (error) {
        this.program = undefined;
        this.become({ state: error instanceof NotFound ? "missing" : "failed", reason: messageOf(error) });
      }
    }));
  }

  async stop(): Promise<void> {
    const client = this.client;
    if (!client) return;
    this.client = undefined;
    this.become({ state: "starting" });
    // The library cannot stop a client that is still starting.
    if (client.state === State.Starting) client.serverProcess?.kill();
    await client.dispose().catch((error: unknown) => this.log.debug(messageOf(error)));
  }

  async request<M extends keyof Requests>(method: M, params: Requests[M][0]): Promise<Requests[M][1]> {
    await this.turn;
    if ("reason" in this.health) throw new Error(this.health.reason);
    if (!this.client) throw new Error("sidecar is reconnecting.");
    return this.client.sendRequest(method, params);
  }

  /** Takes its place among the library's own notifications at once, and resolves when it is written. */
  async notify<M extends keyof Notifications>(method: M, params: Notifications[M]): Promise<void> {
    if (this.health.state !== "running") return;
    await this.client?.sendNotification(method, params).catch((error: unknown) => {
      this.log.warn(`${method}: ${messageOf(error)}`);
    });
  }

  private start({ path, env }: Program): void {
    let reason = `${path} stopped. The log may say why.`;
    const client = new QuietClient(
      "sidecar",
      { command: path, args: ["lsp"], options: { cwd: homedir(), env: { ...process.env, ...env } } },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: switches(),
        middleware: this.middleware,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        textSynchronization: { delayOpenNotifications: false },
        initializationFailedHandler: (error) => {
          if (client.serverProcess) reason = messageOf(error);
          return false;
        },
      },
    );
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) return;
      if (newState === State.Running) this.become({ state: "running" });
      else if (newState === State.Starting) this.become({ state: "starting" });
      else this.become({ state: "failed", reason });
    });
    this.client = client;
    client.start().catch((error: unknown) => this.log.debug(messageOf(error)));
  }

  private become(health: Health): void {
    this.health = health;
    this.changed.fire(health);
  }
}

/** The library forces a pop-up for some errors, whatever `revealOutputChannelOn` says. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

function switches(): Record<string, boolean> {
  const isOn = (name: string) => workspace.getConfiguration("sidecar").get(name) !== false;
  return {
    hints: isOn("hints"),
    hover: isOn("hover"),
    code_lens: isOn("codeLens"),
    symbols: isOn("symbols"),
    remember: isOn("remember"),
  };
}
