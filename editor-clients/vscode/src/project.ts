/** Which project a command is about. */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Uri, window, workspace } from "vscode";
import { memoryAt } from "./pages";

export function activeProject(): string | undefined {
  return projectOf(window.activeTextEditor?.document.uri);
}

/**
 * The repository or else the workspace folder that holds a document, or nothing for the first folder.
 * The file's own path would not do: outside git, each subfolder would be a project of its own.
 */
export function projectOf(uri: Uri | undefined): string | undefined {
  if (uri?.scheme !== "file") return uri && memoryAt(uri)?.project;
  const folder = workspace.getWorkspaceFolder(uri);
  if (!folder && workspace.workspaceFolders?.length) return undefined;
  for (let path = uri.fsPath; path !== folder?.uri.fsPath && path !== dirname(path); path = dirname(path)) {
    if (existsSync(join(path, ".git"))) return path;
  }
  return folder?.index ? folder.uri.fsPath : undefined;
}
