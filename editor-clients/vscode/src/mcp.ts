/** Offering `sidecar mcp` to the editor's agents. */

import * as vscode from "vscode";
import type { Connection } from "./connection";

interface Definition {
  cwd?: vscode.Uri;
}

/** New in VS Code 1.101, and absent from some forks. */
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
  ) => Definition;
  lm?: {
    registerMcpServerDefinitionProvider?(
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<void>;
        provideMcpServerDefinitions(): Definition[];
      },
    ): vscode.Disposable;
  };
}

export function offerMcpServer(connection: Connection): vscode.Disposable {
  const { McpStdioServerDefinition, lm } = vscode as McpApi;
  if (!McpStdioServerDefinition || !lm?.registerMcpServerDefinitionProvider) return vscode.Disposable.from();

  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    changed,
    connection.onDidChange(() => changed.fire()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    lm.registerMcpServerDefinitionProvider("sidecar", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions() {
        const program = connection.program;
        if (!program) return [];
        const definition = new McpStdioServerDefinition("sidecar", program.path, ["mcp"], program.env);
        // Left alone, VS Code starts the server in the home folder, which is no project.
        definition.cwd = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.scheme === "file")?.uri;
        return [definition];
      },
    }),
  );
}
