/** A list of memories that previews the one in focus. */

import { type QuickPickItem, QuickPickItemKind, type Uri, window } from "vscode";
import { openPages, type Pages } from "./pages";
import type { Memory } from "./protocol";
import { messageOf, plain } from "./text";

export interface Section {
  heading?: string;
  memories: Memory[];
}

export interface Listing {
  sections: Section[];
  /** Shown last: why there is nothing, or why there may be more. */
  remarks: string[];
}

interface Item extends QuickPickItem {
  memory?: Memory;
}

const ICONS: Partial<Record<string, string>> = {
  command: "terminal",
  commit: "git-commit",
  decision: "milestone",
  fix: "wrench",
  risk: "warning",
  session: "comment-discussion",
  task: "checklist",
};

export class MemoryPicker {
  readonly box = window.createQuickPick<Item>();
  private readonly openBefore = openPages();
  private readonly previewed = new Set<string>();
  private latestLoad = 0;
  private isClosed = false;
  private turn = Promise.resolve();

  constructor(
    private readonly pages: Pages,
    readonly project: string | undefined,
    private readonly report: (error: unknown) => void,
  ) {
    this.box.matchOnDescription = this.box.matchOnDetail = true;
    this.box.onDidChangeActive(([item]) => this.inTurn(() => this.preview(item)));
    this.box.onDidAccept(() => {
      const memory = this.box.selectedItems[0]?.memory;
      if (memory) this.close(memory);
    });
    this.box.onDidHide(() => this.close());
    this.box.show();
  }

  /** Only the latest load is shown. `alwaysShow` is for lists that were chosen by meaning, not by letters. */
  async load(list: () => Promise<Listing>, options: Pick<QuickPickItem, "alwaysShow"> = {}): Promise<void> {
    if (this.isClosed) return;
    const load = ++this.latestLoad;
    this.box.busy = true;
    const { sections, remarks } = await list().catch((error: unknown): Listing => ({
      sections: [],
      remarks: [messageOf(error)],
    }));
    if (load !== this.latestLoad) return;
    this.box.busy = false;
    this.box.items = [
      ...sections.flatMap(({ heading, memories }) => [
        ...(heading && memories.length ? [{ label: heading, kind: QuickPickItemKind.Separator }] : []),
        ...memories.map((memory) => ({ ...itemOf(memory), ...options })),
      ]),
      ...remarks.map((remark) => ({ label: `$(info) ${plain(remark)}`, alwaysShow: true })),
    ];
  }

  private async preview(item: Item | undefined): Promise<void> {
    if (this.isClosed || !item?.memory || item !== this.box.activeItems[0]) return;
    this.previewed.add((await this.show(item.memory)).toString());
  }

  private close(chosen?: Memory): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.latestLoad++;
    this.box.dispose();
    this.inTurn(async () => {
      if (chosen) this.previewed.delete((await this.show(chosen)).toString());
      const leftOver = [...openPages()].filter(
        ([uri]) => this.previewed.has(uri) && !this.openBefore.has(uri),
      );
      await window.tabGroups.close(
        leftOver.map(([, tab]) => tab),
        true,
      );
    });
  }

  private show({ id, title }: Memory): Promise<Uri> {
    return this.pages.show({ id, project: this.project }, title);
  }

  /** One at a time, or a slow preview could open after the list has closed. */
  private inTurn(step: () => Promise<void>): void {
    this.turn = this.turn.then(step).catch(this.report);
  }
}

function itemOf(memory: Memory): Item {
  const { title, kind, state, time, files, note, summary } = memory;
  const date = new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  const where = files.slice(0, 3).join(", ") + (files.length > 3 ? ` and ${files.length - 3} more` : "");
  const caution = note ?? (state === "active" ? "" : state);
  const gist = summary && summary !== title ? summary : where;
  return {
    memory,
    label: `$(${ICONS[kind] ?? "note"}) ${plain(title)}`,
    detail: [caution && `$(warning) ${plain(caution)}`, kind, date, plain(gist)].filter(Boolean).join(" · "),
  };
}
