/** Puts the parts together. */

import { type ExtensionContext, window, workspace } from "vscode";
import { Commands } from "./commands";
import { watchHeads } from "./commits";
import { Connection } from "./connection";
import { DiagnosticsForwarder } from "./diagnostics";
import { labelHints } from "./hints";
import { offerMcpServer } from "./mcp";
import { Pages } from "./pages";
import { StatusItem } from "./status";
import { messageOf } from "./text";

let active: Connection | undefined;

export async function activate({ subscriptions }: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("sidecar", { log: true });
  const connection = (active = new Connection(log));
  const forwarder = new DiagnosticsForwarder(connection);
  const pages = new Pages(connection);
  const status = new StatusItem(connection);
  const commands = new Commands(connection, pages, status, log);
  Object.assign(connection.middleware, forwarder.middleware, commands.middleware, status.middleware);

  subscriptions.push(
    log,
    forwarder,
    pages,
    status,
    commands.register(),
    labelHints(),
    forwarder.onDidForward(() => status.refreshSoon()),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("sidecar")) void connection.restart();
    }),
    window.onDidChangeWindowState(({ focused }) => {
      if (!focused) return;
      // The user may be back from installing it.
      if (connection.health.state === "missing") void connection.restart();
      else status.refreshSoon();
    }),
  );

  watchHeads(() => {
    void connection.notify("sidecar/commit", {});
    status.refreshSoon();
  }).then(
    (watcher) => subscriptions.push(watcher),
    (error: unknown) => log.warn(`Commits are left to the daemon to notice: ${messageOf(error)}`),
  );

  await connection.restart();
  subscriptions.push(offerMcpServer(connection));
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}
