/**
 * Making hints visible. VS Code draws one as three dots, which the error's own squiggle covers, and
 * shows its message only on the first two characters.
 */

import { Disposable, languages, MarkdownString, type TextEditor, ThemeColor, window } from "vscode";
import { SOURCE } from "./protocol";

export function labelHints(): Disposable {
  const hover = window.createTextEditorDecorationType({});
  const label = window.createTextEditorDecorationType({
    after: { color: new ThemeColor("editorCodeLens.foreground"), fontStyle: "italic", margin: "0 0 0 2em" },
  });

  function draw(editor: TextEditor): void {
    const { document } = editor;
    const hints = languages.getDiagnostics(document.uri).filter(({ source }) => source === SOURCE);
    const byLine = new Map(hints.map(({ range, message }) => [range.start.line, message]));
    editor.setDecorations(
      hover,
      hints.map(({ range, message }) => ({ range, hoverMessage: new MarkdownString().appendText(message) })),
    );
    editor.setDecorations(
      label,
      [...byLine]
        .filter(([line]) => line < document.lineCount)
        .map(([line, message]) => ({
          range: document.lineAt(line).range,
          renderOptions: { after: { contentText: message.split(": ")[0] } },
        })),
    );
  }

  return Disposable.from(
    hover,
    label,
    window.onDidChangeVisibleTextEditors((editors) => editors.forEach(draw)),
    languages.onDidChangeDiagnostics(({ uris }) => {
      const changed = new Set(uris.map(String));
      window.visibleTextEditors.filter(({ document }) => changed.has(document.uri.toString())).forEach(draw);
    }),
  );
}
