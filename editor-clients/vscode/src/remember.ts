/** Keeping a sentence, with the selected code and its file. */

import { basename } from "node:path";
import { type Range, type TextDocument, window } from "vscode";
import type { Connection } from "./connection";
import { projectOf } from "./project";
import type { Written } from "./protocol";
import { fenced, messageOf, plain } from "./text";

export interface Place {
  document: TextDocument;
  range: Range;
}

/** Resolves to whether secrets were removed, or to nothing if the user gave up. */
export function remember(connection: Connection, place?: Place): Promise<Written | undefined> {
  const box = window.createInputBox();
  box.title = place && !place.range.isEmpty ? `Remember ${plain(nameOf(place))}` : "Remember";
  box.placeholder = "What should be remembered, and why?";
  box.ignoreFocusOut = true;
  box.onDidChangeValue(() => (box.validationMessage = undefined));
  box.show();

  return new Promise((resolve) => {
    box.onDidAccept(async () => {
      const sentence = box.value.trim();
      if (box.busy) return;
      if (!sentence) {
        box.validationMessage = "Write a sentence, or press Escape.";
        return;
      }
      box.busy = true;
      try {
        resolve(await keep(connection, sentence, place));
        box.hide();
      } catch (error) {
        // The box stays, so that the sentence is not lost.
        box.validationMessage = plain(messageOf(error));
        box.busy = false;
      }
    });
    box.onDidHide(() => {
      box.dispose();
      resolve(undefined);
    });
  });
}

function keep(connection: Connection, sentence: string, place?: Place): Promise<Written> {
  const uri = place?.document.uri;
  const code = place?.document.getText(place.range).trim();
  if (place && code && uri?.scheme === "file") {
    // The server quotes the code, since only the whole file shows what in it is secret.
    const { start, end } = place.range;
    const range = {
      start: { line: start.line, character: start.character },
      end: { line: end.line, character: end.character },
    };
    return connection.request("workspace/executeCommand", {
      command: "sidecar.rememberRange",
      arguments: [{ uri: uri.toString(), range, text: sentence }],
    });
  }
  return connection.request("sidecar/record", {
    text: place && code ? `${sentence}\n\n${fenced(code, place.document.languageId)}` : sentence,
    files: uri?.scheme === "file" ? [uri.fsPath] : [],
    project: projectOf(uri),
  });
}

function nameOf({ document, range: { start, end } }: Place): string {
  const first = start.line + 1;
  const last = end.character === 0 ? end.line : end.line + 1;
  return `${last > first ? `lines ${first} to ${last}` : `line ${first}`} of ${basename(document.fileName)}`;
}
