/** A second extension for the tests: a linter that checks a whole project at once. */

const vscode = require("vscode");
exports.activate = () => {
  const found = vscode.languages.createDiagnosticCollection();
  const file = (name) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, name);
  const problem = (line, severity) =>
    new vscode.Diagnostic(new vscode.Range(line, 0, line, 1), "bad", severity);
  const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
  let runs = 0;
  vscode.commands.registerCommand("lint", () => {
    found.set(many(5000, (n) => [file(`gone/${n}.txt`), [problem(0, 0)]]));
    found.set(file("noisy.txt"), [...many(9999, (n) => problem(n, 1)), problem(9999, 0)]);
    found.set(vscode.Uri.parse("untitled:draft"), [problem(0, 0)]);
    found.set(file("moving.txt"), [problem(runs++, 0)]);
  });
  vscode.commands.registerCommand("mend", async () => {
    const document = await vscode.workspace.openTextDocument(file("mended.txt"));
    const edit = new vscode.WorkspaceEdit();
    edit.insert(document.uri, new vscode.Position(0, 0), "good ");
    found.set(document.uri, [problem(0, 0)]);
    await vscode.workspace.applyEdit(edit);
    found.delete(document.uri);
    await document.save();
  });
};
