/** Which project a command is about. */

import { existsSync } from "node:fs";
import { type Uri, window, workspace } from "vscode";
import { memoryAt } from "./pages";

export function activeProject(): string | undefined {
  return projectOf(window.activeTextEditor?.document.uri);
}

/** A path in the document's project. A document from outside the workspace counts as the first folder's. */
export function projectOf(uri: Uri | undefined): string | undefined {
  if (uri?.scheme !== "file") return uri && memoryAt(uri)?.project;
  const folder = workspace.getWorkspaceFolder(uri);
  if (!folder && workspace.workspaceFolders?.length) return undefined;
  return existsSync(uri.fsPath) ? uri.fsPath : folder?.uri.fsPath;
}
