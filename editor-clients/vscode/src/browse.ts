/** The commands that list memories. */

import { basename } from "node:path";
import type { Uri } from "vscode";
import type { Connection } from "./connection";
import type { Listing, MemoryPicker } from "./picker";
import { memories, plain } from "./text";

const MAX_HITS = 20;
const MAX_LISTED = 200;
const TYPING_PAUSE_MS = 120;

export async function search(connection: Connection, picker: MemoryPicker, query: string): Promise<void> {
  const { box, project } = picker;
  box.placeholder = "Search memories: a question, keywords or an error message";
  box.value = query;
  // VS Code would sort by matching letters, and undo the ranking. The switch is missing from its typings.
  Object.assign(box, { sortByLabel: false });

  async function find(query: string): Promise<Listing> {
    if (!query) {
      const { memories, notices } = await connection.request("sidecar/lookup", { limit: MAX_HITS, project });
      const remarks = memories.length ? notices : ["Nothing is remembered here yet", ...notices];
      return { sections: [{ heading: "newest", memories }], remarks };
    }
    const { hits, notices } = await connection.request("sidecar/recall", { query, limit: MAX_HITS, project });
    return {
      sections: [
        { memories: hits.filter(({ weak }) => !weak) },
        { heading: "weak matches", memories: hits.filter(({ weak }) => weak) },
      ],
      remarks: hits.length ? notices : ["No memory matches", ...notices],
    };
  }

  const load = () => picker.load(() => find(box.value.trim()), { alwaysShow: true });
  let timer: NodeJS.Timeout | undefined;
  box.onDidChangeValue(() => {
    clearTimeout(timer);
    timer = setTimeout(() => void load(), TYPING_PAUSE_MS);
  });
  await load();
}

export async function listFile(connection: Connection, picker: MemoryPicker, file: Uri): Promise<void> {
  const name = basename(file.fsPath);
  picker.box.title = `Memories of ${plain(name)}`;
  picker.box.placeholder = "Filter";
  await picker.load(async () => {
    const params = { file: file.fsPath, limit: MAX_LISTED, project: picker.project };
    const listed = await connection.request("sidecar/lookup", params);
    const remarks = [...listed.notices];
    if (listed.total === 0) remarks.push(`Nothing is remembered about ${name} yet`);
    if (listed.total > MAX_LISTED) remarks.push(`These are the newest of ${memories(listed.total)}`);
    return { sections: [{ memories: listed.memories }], remarks };
  });
}
