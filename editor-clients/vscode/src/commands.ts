/** The commands: the user's own, and the server's, which VS Code can do better than plain LSP. */

import { commands, Disposable, type LogOutputChannel, Range, Uri, window, workspace } from "vscode";
import type { Middleware } from "vscode-languageclient";
import { listFile, search } from "./browse";
import type { Connection } from "./connection";
import { showMenu } from "./menu";
import type { Pages } from "./pages";
import { MemoryPicker } from "./picker";
import { activeProject, projectOf } from "./project";
import type { ServerCommands } from "./protocol";
import { type Place, remember } from "./remember";
import type { StatusItem } from "./status";
import { messageOf } from "./text";

const MAX_SEEDED_QUERY_CHARS = 200;

type Interceptors = { [C in keyof ServerCommands]: (argument: ServerCommands[C]) => Promise<unknown> };

export class Commands {
  constructor(
    private readonly connection: Connection,
    private readonly pages: Pages,
    private readonly status: StatusItem,
    private readonly log: LogOutputChannel,
  ) {}

  register(): Disposable {
    const actions: Record<string, () => unknown> = {
      "sidecar.search": () => search(this.connection, this.picker(activeProject()), selectedPhrase()),
      "sidecar.remember": () => this.remember(activePlace()),
      "sidecar.fileMemories": () => this.listFile(window.activeTextEditor?.document.uri),
      "sidecar.pause": () => this.switchCapture("sidecar/pause"),
      "sidecar.resume": () => this.switchCapture("sidecar/resume"),
      "sidecar.restart": () => this.connection.restart(),
      "sidecar.showLog": () => this.log.show(),
      "sidecar.menu": () => showMenu(this.status),
    };
    return Disposable.from(
      ...Object.entries(actions).map(([id, action]) =>
        commands.registerCommand(id, () => this.quietly(action)),
      ),
    );
  }

  readonly middleware: Middleware = {
    executeCommand: (command, args, next): unknown => {
      if (!(command in this.interceptors)) return next(command, args);
      return this.quietly(() => this.interceptors[command as keyof Interceptors](args[0] as never));
    },
  };

  private readonly interceptors: Interceptors = {
    "sidecar.showMemory": ({ id, project }) =>
      this.pages.show({ id, project: project && projectOf(Uri.file(project)) }),
    "sidecar.showFileMemories": ({ uri }) => this.listFile(Uri.parse(uri)),
    "sidecar.rememberRange": async ({ uri, range: { start, end } }) => {
      const document = await workspace.openTextDocument(Uri.parse(uri));
      await this.remember({
        document,
        range: new Range(start.line, start.character, end.line, end.character),
      });
    },
  };

  private async remember(place: Place | undefined): Promise<void> {
    const written = await remember(this.connection, place);
    if (!written) return;
    this.status.flash(written.redacted ? "remembered, without the secrets in it" : "remembered");
    await this.status.refresh();
  }

  private async listFile(uri: Uri | undefined): Promise<void> {
    if (uri?.scheme !== "file") throw new Error("open a file first");
    await listFile(this.connection, this.picker(projectOf(uri)), uri);
  }

  private async switchCapture(method: "sidecar/pause" | "sidecar/resume"): Promise<void> {
    await this.connection.request(method, {});
    await this.status.refresh();
  }

  private picker(project: string | undefined): MemoryPicker {
    return new MemoryPicker(this.pages, project, (error) => this.report(error));
  }

  /** VS Code answers a command that throws with a dialog. */
  private async quietly(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.report(error);
    }
  }

  private report(error: unknown): void {
    this.log.error(messageOf(error));
    this.status.flash(messageOf(error));
  }
}

function activePlace(): Place | undefined {
  const editor = window.activeTextEditor;
  return editor && { document: editor.document, range: editor.selection };
}

function selectedPhrase(): string {
  const place = activePlace();
  const text = place?.range.isSingleLine ? place.document.getText(place.range).trim() : "";
  return text.length <= MAX_SEEDED_QUERY_CHARS ? text : "";
}
