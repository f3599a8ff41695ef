// A memory as it is read: its text, where it came from, and what has happened to it.

import { h } from "../core/dom.js";
import { isUserScope } from "../core/projects.js";
import { address } from "../core/router.js";
import { capital, dated, whose } from "../core/words.js";
import { button, iconButton } from "../parts/controls.js";
import { ago, badge, mention, sentence, stateBadge } from "../parts/labels.js";
import { facts, section } from "../parts/page.js";
import { notice } from "../parts/states.js";
import { canUndo, confirmTrue, undo } from "./actions.js";
import { markdown, withoutOpening } from "./markdown.js";

/** @param {Api.Detail} detail */
export function article(detail) {
  const { memory, successor, history } = detail;
  return h(
    "article",
    "memory",
    h("h2", "headline", sentence(memory.title)),
    h(
      "p",
      "byline",
      stateBadge(memory),
      memory.pinned && badge("pinned", "accent"),
      h("span", {}, `${whose(memory)} · ${dated(memory.time)}`),
    ),
    memory.note &&
      notice(memory.note, memory.state === "stale" && button("Still true", () => confirmTrue(memory))),
    markdown(withoutOpening(detail.body, memory.title), detail.sources),
    grounds(detail),
    mentions("Superseded by", successor ? [successor] : []),
    mentions("Needs", detail.needs),
    mentions("Sources", detail.sources),
    mentions("Supersedes", detail.supersedes),
    history.length > 0 &&
      section(
        "History",
        h(
          "ol",
          "versions",
          history.map((one) => version(one, memory)),
        ),
      ),
  );
}

/** @param {Api.Detail} detail */
function grounds({ memory, conversation }) {
  /** @param {string} name */
  const inGraph = (name, text = name) =>
    isUserScope()
      ? h("span", "chip", text)
      : h("a", { class: "chip", href: address("graph", { name }) }, text);
  return facts({
    Files: memory.files.map((file) => inGraph(file)),
    Tags: memory.tags.map((tag) => h("a", { class: "chip", href: address("memories", { tag }) }, tag)),
    Commits: memory.commits.map((hash) => h("span", { class: "chip", title: hash }, hash.slice(0, 8))),
    Branch: memory.grounds?.branch,
    Origin: memory.origin,
    Conversation:
      conversation &&
      !isUserScope() &&
      h("a", { class: "link", href: address("replay", { conversation }) }, "Replay it"),
    Scope: memory.scope === "user" ? "All projects" : "This project",
    Confidence: memory.confidence < 1 && percent(memory.confidence),
    Strength: memory.strength !== null && percent(memory.strength),
    Id: h("code", {}, memory.id),
  });
}

/** @param {number} share */
function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/**
 * @param {string} title
 * @param {Api.Mention[]} memories
 */
function mentions(title, memories) {
  return (
    memories.length > 0 &&
    section(
      title,
      h(
        "ul",
        {},
        memories.map((one) => h("li", {}, mention(one))),
      ),
    )
  );
}

/**
 * @param {Api.Detail["history"][number]} version
 * @param {Api.Memory} memory
 */
function version({ change, text }, memory) {
  const revision = change.revisions.find((one) => one.memory === memory.id);
  // Undoing a change of many memories, such as an import, belongs where they are all shown.
  const isOwn = change.total <= 2;
  return h(
    "li",
    {},
    h(
      "div",
      "line",
      h("span", "reason", capital(change.reason)),
      revision && stateBadge(revision),
      ago(change.time),
      isOwn &&
        canUndo(change) &&
        iconButton("Undo this change", () => undo(change.id), { icon: "undo", id: change.id }),
    ),
    text !== null &&
      text !== memory.text &&
      h(
        "details",
        {},
        h("summary", { "data-key": `text ${change.id}` }, "Its text then"),
        h("pre", "plain", text),
      ),
  );
}
