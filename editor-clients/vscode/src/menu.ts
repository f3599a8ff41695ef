/** What a click on the status item offers. */

import { commands, type QuickPickItem, QuickPickItemKind, window } from "vscode";
import type { StatusItem } from "./status";
import { plain } from "./text";

interface Choice extends QuickPickItem {
  run?: [command: string, ...args: string[]];
}

const SETTINGS: Choice = {
  label: "$(gear) Settings",
  run: ["workbench.action.openSettings", "@ext:sidecar-memory.sidecar"],
};
const LOG: Choice = { label: "$(output) Show log", run: ["sidecar.showLog"] };

export async function showMenu(status: StatusItem): Promise<void> {
  void status.refresh();
  const choices = status.problem ? remedies(status.problem) : actions(status);
  const choice = await window.showQuickPick(choices, { title: "sidecar" });
  if (choice?.run) await commands.executeCommand(...choice.run);
}

function actions({ isPaused }: StatusItem): Choice[] {
  const editor = window.activeTextEditor;
  const remember = editor?.selection.isEmpty === false ? "Remember selection" : "Remember something";
  const fileMemories: Choice = { label: "$(file) This file's memories", run: ["sidecar.fileMemories"] };
  return [
    { label: "$(search) Search memories", run: ["sidecar.search"] },
    { label: `$(note) ${remember}`, run: ["sidecar.remember"] },
    ...(editor?.document.uri.scheme === "file" ? [fileMemories] : []),
    isPaused
      ? { label: "$(debug-start) Resume capture", run: ["sidecar.resume"] }
      : { label: "$(debug-pause) Pause capture", description: "in every editor", run: ["sidecar.pause"] },
    { label: "", kind: QuickPickItemKind.Separator },
    SETTINGS,
    LOG,
  ];
}

function remedies(problem: string): Choice[] {
  return [{ label: "$(refresh) Try again", detail: plain(problem), run: ["sidecar.restart"] }, SETTINGS, LOG];
}
