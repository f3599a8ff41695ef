/** Memories as read-only Markdown documents, shown beside the code. */

import { Disposable, EventEmitter, type Tab, TabInputText, Uri, ViewColumn, window, workspace } from "vscode";
import type { Connection } from "./connection";
import type { MemoryRef } from "./protocol";
import { messageOf } from "./text";

const SCHEME = "sidecar";
const MAX_TAB_CHARS = 32;

export class Pages {
  private readonly changed = new EventEmitter<Uri>();
  private readonly provider: Disposable;

  constructor(private readonly connection: Connection) {
    this.provider = workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: (uri) => this.read(uri),
    });
  }

  /** Leaves the focus where it is, so that one can go on typing with the page in view. */
  async show(memory: MemoryRef, title?: string): Promise<Uri> {
    const uri = uriOf(memory, title ?? (await this.connection.request("sidecar/page", memory)).title);
    // VS Code keeps a document long after its tab has closed, and the memory may have changed since.
    this.changed.fire(uri);
    const visible = window.visibleTextEditors.find(({ document }) => document.uri.scheme === SCHEME);
    const viewColumn =
      visible?.viewColumn ?? (window.activeTextEditor ? ViewColumn.Beside : ViewColumn.Active);
    await window.showTextDocument(uri, { viewColumn, preview: true, preserveFocus: true });
    return uri;
  }

  dispose(): void {
    this.provider.dispose();
  }

  private async read(uri: Uri): Promise<string | undefined> {
    const memory = memoryAt(uri);
    try {
      return memory && (await this.connection.request("sidecar/page", memory)).markdown;
    } catch (error) {
      return `This memory cannot be shown. ${messageOf(error)}\n`;
    }
  }
}

export function openPages(): Map<string, Tab> {
  const pages = new Map<string, Tab>();
  for (const tab of window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
    if (tab.input instanceof TabInputText && tab.input.uri.scheme === SCHEME) {
      pages.set(tab.input.uri.toString(), tab);
    }
  }
  return pages;
}

export function memoryAt(uri: Uri): MemoryRef | undefined {
  if (uri.scheme !== SCHEME) return undefined;
  return { id: uri.fragment, project: uri.query || undefined };
}

function uriOf({ id, project }: MemoryRef, title: string): Uri {
  const words = title.replace(/: .*/, "").replace(/[\s/\\]+/g, " ");
  const start = Array.from(words).slice(0, MAX_TAB_CHARS).join("");
  const name = (start === words ? words : start.replace(/ \S*$/, "")).replace(/[ .,;]+$/, "");
  return Uri.from({ scheme: SCHEME, path: `/${name}.md`, query: project, fragment: id });
}
