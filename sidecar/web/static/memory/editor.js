import { call, hasStatus, messageOf } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { isUserScope } from "../core/projects.js";
import { capital, dated, KINDS, plural, whose } from "../core/words.js";
import { button, field, select } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { facts } from "../parts/page.js";
import { notice } from "../parts/states.js";
import { toast } from "../parts/toast.js";
import { announce } from "./actions.js";
import { alterations, isAltered } from "./drafts.js";

const SLOW_MS = 2000;

/** @typedef {import("./drafts.js").Draft} Draft */

const NOT_WRITTEN_BY_HAND = ["commit", "session", "card"];

/**
 * @param {Draft} draft
 * @param {(savedAs?: string) => Promise<void>} finish
 */
export function editor(draft, finish) {
  const problem = h("div", { role: "alert" });
  const theirs = h("div", "theirs");
  const buttons = h("div", "buttons");
  const element = h("div", "editor", problem, h("div", "sides", theirs, fields(draft)), buttons);
  let isSaving = false;

  async function save() {
    if (isSaving) return;
    if (draft.base && !isAltered(draft)) return finish();
    isSaving = true;
    const slow = setTimeout(() => fill(problem, notice("Saving. Sidecar has not answered yet.")), SLOW_MS);
    try {
      const written = await write(draft);
      await finish(written.id);
      if (written.changed) await announce(written.id, outcome(written));
      else toast("That is already remembered");
    } catch (error) {
      const newer = hasStatus(error, 409) && (await latest(draft));
      if (newer) draft.theirs = newer;
      draw(newer ? undefined : messageOf(error));
    } finally {
      isSaving = false;
      clearTimeout(slow);
    }
  }

  async function cancel() {
    const warning = h("p", {}, "What you have written here is not saved anywhere.");
    if (!isAltered(draft) || (await dialog("Discard your draft?", warning, { danger: "Discard" })))
      await finish();
  }

  /** @param {string} [message] */
  function draw(message) {
    const conflict =
      "Someone changed this memory while you were editing, so nothing was saved. If you save yours, theirs stays in its history.";
    fill(problem, message && notice(message), draft.theirs && notice(conflict));
    fill(theirs, draft.theirs && version(draft.theirs));
    fill(
      buttons,
      button(draft.theirs ? "Keep theirs" : "Cancel", cancel, { id: "cancel" }),
      button(draft.theirs ? "Save mine" : "Save", save, { look: "primary", key: "Ctrl+Enter" }),
    );
    if (message ?? draft.theirs) problem.scrollIntoView({ block: "nearest" });
  }

  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void save();
    if (event.key === "Escape" && !isAltered(draft)) {
      event.preventDefault();
      void finish();
    }
  });
  draw();
  return element;
}

/** @param {Draft} draft */
function fields({ base, fields: values }) {
  /**
   * @param {keyof typeof values} name
   * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control
   */
  function bound(name, control) {
    control.value = values[name];
    control.addEventListener("input", () => (values[name] = control.value));
    return field(capital(name), control);
  }
  const kinds = KINDS.filter((kind) => kind === base?.kind || !NOT_WRITTEN_BY_HAND.includes(kind));
  return h(
    "div",
    "fields",
    bound("text", h("textarea", { rows: 9, placeholder: "One point, with its reason. Markdown works." })),
    bound("title", h("input", { placeholder: "Its first sentence" })),
    h(
      "div",
      "pair",
      bound(
        "kind",
        select({
          ...(!base && { "": "Work it out" }),
          ...Object.fromEntries(kinds.map((kind) => [kind, capital(kind)])),
        }),
      ),
      !base &&
        bound("scope", select({ ...(!isUserScope() && { project: "This project" }), user: "All projects" })),
      bound("tags", h("input", { placeholder: "With commas between" })),
    ),
    bound("files", h("textarea", { rows: 2, placeholder: "One to a line", spellcheck: "false" })),
  );
}

/** @param {Api.Memory} memory */
function version(memory) {
  return h(
    "section",
    { "aria-label": "Their version" },
    h("h3", {}, `Theirs, of ${dated(memory.updated)}`),
    h("pre", "plain", memory.text),
    facts({
      Title: memory.title,
      Kind: capital(memory.kind),
      State: capital(memory.state),
      From: whose(memory),
      Tags: memory.tags.join(", "),
      Files: memory.files.join(", "),
    }),
  );
}

/** @param {Draft} draft */
function write(draft) {
  const {
    base,
    theirs,
    fields: { text, scope },
  } = draft;
  if (!base) return call("POST /memories", { ...alterations(draft), text, scope });
  return call("PATCH /memories/{id}", {
    ...alterations(draft),
    id: base.id,
    if_updated: (theirs ?? base).updated,
  });
}

/** @param {Draft} draft */
async function latest({ base }) {
  return (await call("GET /memories/{id}/detail", { id: base?.id }).catch(() => undefined))?.memory;
}

/** @param {Api.Written} written */
function outcome({ redacted, superseded, in_doubt: doubted }) {
  const replaced = Object.keys(superseded).length;
  const remarks = [
    redacted && "A secret was taken out",
    replaced && `It supersedes ${plural(replaced, "memory")}`,
    doubted.length && "It may contradict another: see Review",
  ];
  return ["Saved", ...remarks].filter(Boolean).join(". ");
}
