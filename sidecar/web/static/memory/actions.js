// What can be done to a memory. Each says what it did, and offers to undo it where that is possible.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { changed } from "../core/live.js";
import { folder } from "../core/projects.js";
import { amend } from "../core/router.js";
import { plural } from "../core/words.js";
import { dialog } from "../parts/dialog.js";
import { sentence } from "../parts/labels.js";
import { attempt, toast } from "../parts/toast.js";

/** @param {Api.Summary} memory */
export function togglePinned({ id, pinned }) {
  return update(id, { pinned: !pinned }, pinned ? "Unpinned" : "Pinned");
}

/** @param {Api.Mention} memory */
export function isRetired({ state }) {
  return state === "archived" || state === "superseded";
}

/** @param {Api.Mention} memory */
export function toggleArchived(memory) {
  if (isRetired(memory)) return update(memory.id, { state: "active" }, "Restored");
  return update(memory.id, { state: "archived" }, "Archived");
}

/** @param {Api.Mention} task */
export function toggleClosed({ id, state }) {
  return state === "closed"
    ? update(id, { state: "active" }, "Reopened")
    : update(id, { state: "closed" }, "Done");
}

/** @param {Api.Mention} memory */
export function confirmTrue({ id }) {
  return update(id, { state: "active" }, "Confirmed as still true");
}

/** @param {Api.Mention} memory */
export async function forget({ id, title }) {
  const warning = [
    h("blockquote", {}, title),
    h(
      "p",
      {},
      "Its text and earlier versions are erased for good, on every device that syncs it. To keep it out of recall and be able to bring it back, archive it instead.",
    ),
  ];
  if (!(await dialog("Forget this memory?", warning, { danger: "Forget" }))) return;
  amend({ memory: null }, { replace: true });
  toast("Forgetting…"); // In a large store it takes seconds.
  await attempt(async () => {
    const { notices } = await call("DELETE /memories/{id}", { id, erase: true });
    void changed();
    // One notice comes every time. More are news, and must not vanish unread.
    toast(notices.length === 1 ? `Forgotten. ${notices.join()}` : "Forgotten");
    if (notices.length > 1)
      await dialog(
        "Forgotten, but note",
        notices.map((text) => h("p", {}, sentence(text))),
      );
  });
}

/** @param {Api.Change} change */
export function canUndo({ revisions }) {
  return revisions.every(
    ({ action, title }) => title !== null && (action === "create" || action === "update"),
  );
}

/** @param {string} change */
export function undo(change, project = folder()) {
  return attempt(async () => {
    const { left } = await call("POST /changes/{change}/undo", { change, project });
    toast(left.length ? `Undone, but for ${plural(left.length, "memory")} changed since` : "Undone");
    await changed();
  });
}

/**
 * Say that a memory was just changed, and offer to undo that.
 * @param {string} id
 * @param {string} message
 */
export async function announce(id, message) {
  const project = folder();
  void changed();
  const { changes } = await call("GET /changes", { memory: id, limit: 5 }).catch(() => ({ changes: [] }));
  const own = changes.find((change) => change.actor === "user");
  toast(message, own && (() => undo(own.id, project)));
}

/**
 * @param {string} id
 * @param {Arguments} changes
 * @param {string} message
 */
function update(id, changes, message) {
  return attempt(async () => {
    if ((await call("PATCH /memories/{id}", { id, ...changes })).changed) return announce(id, message);
    toast(message);
    await changed();
  });
}
