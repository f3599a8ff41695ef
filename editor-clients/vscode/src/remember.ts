/** Keeping a sentence, with the selected code and its file. */

import { basename } from "node:path";
import { type Range, type TextDocument, window } from "vscode";
import type { Connection } from "./connection";
import { projectOf } from "./project";
import { fenced, messageOf, plain } from "./text";

const MAX_QUOTED_LINES = 200;
const MAX_QUOTED_CHARS = 20_000;

export interface Place {
  document: TextDocument;
  range: Range;
}

/** Resolves to whether secrets were removed, or to nothing if the user gave up. */
export function remember(connection: Connection, place?: Place): Promise<{ redacted: boolean } | undefined> {
  const uri = place?.document.uri;
  const project = projectOf(uri);
  const files = uri?.scheme === "file" ? [uri.fsPath] : [];
  const quote = place && quoteOf(place);

  const box = window.createInputBox();
  box.title = place && quote ? `Remember ${plain(nameOf(place))}` : "Remember";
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
        const text = quote ? `${sentence}\n\n${quote}` : sentence;
        resolve(await connection.request("sidecar/record", { text, files, project }));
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

function quoteOf(place: Place): string | undefined {
  const code = place.document.getText(place.range).replaceAll("\r\n", "\n").trimEnd();
  if (!code) return undefined;
  // Cut between lines: half of a secret would not be recognised as one.
  const fitting =
    code.length > MAX_QUOTED_CHARS ? code.slice(0, code.lastIndexOf("\n", MAX_QUOTED_CHARS) + 1) : code;
  const kept = fitting.split("\n", MAX_QUOTED_LINES).join("\n").trimEnd();
  const heading = `From ${nameOf(place)}`;
  if (!kept) return `${heading}, which is too long to quote.`;
  return `${heading}${kept === code ? "" : " (the start only)"}:\n${fenced(kept, place.document.languageId)}`;
}

function nameOf({ document, range: { start, end } }: Place): string {
  const first = start.line + 1;
  const last = end.character === 0 ? end.line : end.line + 1;
  return `${last > first ? `lines ${first} to ${last}` : `line ${first}`} of ${basename(document.fileName)}`;
}
