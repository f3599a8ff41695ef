// The filters, which live in the address under the names that the API gives them.

import { h } from "../core/dom.js";
import { isUserScope, scope } from "../core/projects.js";
import { amend, parameter } from "../core/router.js";
import { capital, KINDS, SOURCES, STATES } from "../core/words.js";
import { button, field, select, setValue, whenTyped } from "../parts/controls.js";

const NAMES = ["kind", "state", "scope", "source", "pinned", "file", "tag", "since", "until"];
const NOT_FOR_SEARCH = ["source", "pinned"];

/** Those that are set, and apply. */
export function chosen() {
  return Object.fromEntries(
    NAMES.filter((name) => applies(name) && parameter(name)).map((name) => [name, parameter(name)]),
  );
}

/** @returns {Arguments} */
export function filterArguments() {
  return { scope: scope(), ...chosen() };
}

export function clearFilters() {
  amend(Object.fromEntries(NAMES.map((name) => [name, null])));
}

export function filters() {
  const controls = {
    kind: menu("kind", { "": "Any", ...labelled(KINDS) }),
    state: menu("state", { "": "Current", ...labelled(STATES) }),
    scope: menu("scope", { "": "Both", project: "This project", user: "All projects" }),
    source: menu("source", { "": "Any", ...Object.fromEntries(SOURCES) }),
    pinned: menu("pinned", { "": "Either", true: "Only pinned" }),
    file: box("file", { placeholder: "Path or folder" }),
    tag: box("tag", { placeholder: "Any" }),
    since: box("since", { type: "date" }),
    until: box("until", { type: "date" }),
  };
  const fields = Object.entries(controls).map(([name, control]) => ({
    name,
    control,
    element: field(capital(name), control),
  }));
  const clear = button("Clear filters", clearFilters, { look: "quiet" });
  const panel = h(
    "div",
    { class: "filters", hidden: true },
    fields.map((one) => one.element),
    clear,
  );
  const count = h("span", "count");
  const toggle = button("Filter", flip, { icon: "filter", key: "f" });
  toggle.append(count);
  toggle.ariaExpanded = "false";

  function flip() {
    const isOpen = !panel.toggleAttribute("hidden");
    toggle.ariaExpanded = String(isOpen);
    (isOpen ? controls.kind : toggle).focus();
  }

  function show() {
    for (const { name, control, element } of fields) {
      setValue(control, parameter(name));
      control.disabled = !applies(name); // Not hidden, or the others would move under the pointer.
      element.classList.toggle("set", name in chosen());
    }
    const set = Object.keys(chosen()).length;
    count.textContent = set ? String(set) : "";
    clear.hidden = !set;
  }

  if (Object.keys(chosen()).length) [panel.hidden, toggle.ariaExpanded] = [false, "true"];
  return { panel, toggle, flip, show };
}

/** @param {string} name */
function applies(name) {
  return !(parameter("q") && NOT_FOR_SEARCH.includes(name)) && !(name === "scope" && isUserScope());
}

/** @param {readonly string[]} words */
function labelled(words) {
  return Object.fromEntries(words.map((word) => [word, capital(word)]));
}

/**
 * @param {string} name
 * @param {Record<string, string>} choices
 */
function menu(name, choices) {
  const control = select(choices);
  control.addEventListener("change", () => amend({ [name]: control.value }));
  return control;
}

/**
 * @param {string} name
 * @param {Props} props
 */
function box(name, props) {
  return whenTyped(h("input", props), (value) => amend({ [name]: value }, { replace: true }));
}
