// Unsaved edits. They outlast going elsewhere and losing the daemon, but are never written to the browser's
// storage, which forgetting could not reach.

import { isUserScope } from "../core/projects.js";

/** @typedef {Record<"title" | "text" | "kind" | "scope" | "tags" | "files", string>} Fields */
/**
 * @typedef {object} Draft
 * @property {Api.Memory | undefined} base As it was when editing began.
 * @property {Api.Memory} [theirs] As someone else has since left it.
 * @property {Fields} fields
 */

/** @type {Map<string, Draft>} */
export const drafts = new Map();

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(isAltered)) event.preventDefault();
});

/**
 * @param {string} id
 * @param {Api.Memory} [base]
 */
export function startDraft(id, base) {
  const earlier = drafts.get(id);
  if (!earlier || !isAltered(earlier)) drafts.set(id, { base, fields: fieldsOf(base) });
}

/**
 * As arguments, and only those that were altered, so that someone else's change to another field stands.
 * @param {Draft} draft
 * @returns {Arguments}
 */
export function alterations({ base, fields }) {
  const before = fieldsOf(base);
  /** @param {keyof Fields} name */
  const altered = (name) => (fields[name] === before[name] ? undefined : fields[name]);
  return {
    title: altered("title"),
    text: altered("text"),
    kind: altered("kind"),
    tags: altered("tags")
      ?.split(/[,\s]+/)
      .filter(Boolean),
    files: altered("files")
      ?.split("\n")
      .map((file) => file.trim())
      .filter(Boolean),
  };
}

/** @param {Draft} draft */
export function isAltered(draft) {
  return Object.values(alterations(draft)).some((value) => value !== undefined);
}

/**
 * @param {Api.Memory | undefined} memory
 * @returns {Fields}
 */
function fieldsOf(memory) {
  if (!memory)
    return { title: "", text: "", kind: "", scope: isUserScope() ? "user" : "project", tags: "", files: "" };
  const { title, text, kind, scope, tags, files } = memory;
  return { title, text, kind, scope, tags: tags.join(", "), files: files.join("\n") };
}
