// A memory's page, or its editor while it has a draft.

import { call, hasStatus } from "../core/api.js";
import { fill, focus, h } from "../core/dom.js";
import { isUserScope } from "../core/projects.js";
import { address, amend, go, parameter } from "../core/router.js";
import { capital } from "../core/words.js";
import { button, iconButton } from "../parts/controls.js";
import { kindIcon } from "../parts/icons.js";
import { scroller } from "../parts/page.js";
import { empty, region } from "../parts/states.js";
import { forget, isRetired, toggleArchived, toggleClosed, togglePinned } from "./actions.js";
import { article } from "./article.js";
import { drafts, startDraft } from "./drafts.js";
import { editor } from "./editor.js";
import { closePane, NEW } from "./pane.js";

/**
 * @param {string} id
 * @returns {View}
 */
export function create(id) {
  const key = id === NEW ? `${NEW} ${parameter("project")}` : id;
  /** @type {Api.Memory | undefined} */
  let memory;
  const tools = h("div", "tools");
  const content = h("div", "content");
  const reading = region(
    () => detailOf(id),
    (detail) => {
      memory = detail?.memory;
      drawTools();
      return detail
        ? article(detail)
        : empty("trash", "No such memory", "It was forgotten, or belongs to another project.");
    },
  );

  /** @returns {Keys} */
  function keys() {
    const one = memory;
    if (!one || drafts.has(key)) return {};
    return {
      e: edit,
      p: () => togglePinned(one),
      a: () => toggleArchived(one),
      x: one.kind === "task" ? () => toggleClosed(one) : undefined,
      Delete: () => forget(one),
    };
  }

  function drawTools() {
    const one = memory;
    if (drafts.has(key)) fill(tools, h("h2", "cut", id === NEW ? "New memory" : "Edit memory"));
    else fill(tools, one && [h("span", "kind", kindIcon(one.kind), capital(one.kind)), buttons(one, edit)]);
  }

  function edit() {
    startDraft(key, memory);
    void show();
  }

  /** @param {string} [savedAs] */
  async function finish(savedAs) {
    drafts.delete(key);
    focus(content.closest(".pane"));
    if (id === NEW) amend({ memory: savedAs }, { replace: true });
    else await show();
  }

  async function show() {
    if (id === NEW) startDraft(key);
    const draft = drafts.get(key);
    drawTools();
    fill(content, draft ? editor(draft, finish) : reading.element);
    if (draft) focus(content.querySelector("textarea"));
    await (draft ? dropIfErased() : reading.load());
  }

  /** A draft holds the memory's words, and must not outlast them. */
  async function dropIfErased() {
    if (id === NEW || (await detailOf(id).catch(() => undefined)) !== null) return;
    reading.clear();
    await finish();
  }

  const bar = h("div", "bar", tools, iconButton("Close", closePane, { icon: "close", key: "Esc" }));
  return {
    element: h("div", "page", bar, scroller(content)),
    show,
    refresh: async () => (drafts.has(key) ? dropIfErased() : reading.load()),
    get keys() {
      return keys();
    },
  };
}

/** @param {string} id */
async function detailOf(id) {
  try {
    return await call("GET /memories/{id}/detail", { id });
  } catch (error) {
    if (hasStatus(error, 404)) return null;
    throw error;
  }
}

/**
 * @param {Api.Memory} memory
 * @param {() => void} edit
 */
function buttons(memory, edit) {
  const pin = iconButton(memory.pinned ? "Unpin" : "Pin", () => togglePinned(memory), {
    icon: "pin",
    key: "p",
  });
  pin.classList.toggle("on", memory.pinned);
  const isClosed = memory.state === "closed";
  return [
    memory.kind === "task" &&
      button(isClosed ? "Reopen" : "Done", () => toggleClosed(memory), {
        icon: isClosed ? "ring" : "check",
        key: "x",
      }),
    button("Edit", edit, { icon: "edit", key: "e" }),
    pin,
    iconButton(isRetired(memory) ? "Restore" : "Archive", () => toggleArchived(memory), {
      icon: isRetired(memory) ? "undo" : "archive",
      key: "a",
    }),
    !isUserScope() &&
      iconButton("Show in the graph", () => go(address("graph", { name: memory.id })), { icon: "graph" }),
    iconButton("Forget", () => forget(memory), { icon: "trash", key: "Delete" }),
  ];
}
