// The live feed, and search.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { amend, parameter } from "../core/router.js";
import { number, plural } from "../core/words.js";
import { Feed } from "../list/feed.js";
import { chosen, clearFilters, filterArguments, filters } from "../list/filters.js";
import { hitList, toggleWhy } from "../list/hits.js";
import { EXCERPT_CHARS, row } from "../list/rows.js";
import { NEW } from "../memory/pane.js";
import { button, setValue, whenTyped } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { page } from "../parts/page.js";
import { empty, notice, region } from "../parts/states.js";

const HITS = 50;

const add = () => amend({ memory: NEW });
const isSearching = () => parameter("q") !== "";

/** @returns {View} */
export function create() {
  const total = h("span", { class: "total", role: "status" });
  const feed = new Feed({
    row: (memory) => row(memory),
    empty: () => (Object.keys(chosen()).length ? noMatch() : nothingYet()),
    counted: (count) => {
      if (!isSearching()) total.textContent = number(count);
    },
  });
  const results = region(
    async () => {
      const found = await call("POST /recall", {
        ...filterArguments(),
        query: parameter("q"),
        limit: HITS,
        explain: true,
      });
      if (isSearching()) total.textContent = plural(found.hits.length, "hit");
      return found;
    },
    ({ hits, notices }) => [notices.map((text) => notice(text)), hits.length ? hitList(hits) : noMatch()],
    "scroller",
  );
  const input = h("input", {
    type: "search",
    placeholder: "Search by words or meaning",
    "aria-label": "Search",
  });
  whenTyped(input, (q) => amend({ q }, { replace: isSearching() }));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    (isSearching() ? results : feed).element.querySelector("a")?.focus();
  });
  const narrowing = filters();
  const tools = [
    total,
    h("div", "search", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/")),
    narrowing.toggle,
    button("New", add, { icon: "plus", key: "n" }),
  ];

  return {
    element: page("Memories", tools, narrowing.panel, feed.element, results.element),
    show() {
      setValue(input, parameter("q"));
      narrowing.show();
      feed.element.hidden = isSearching();
      results.element.hidden = !isSearching();
      (isSearching() ? feed : results).clear();
      if (isSearching()) return results.load();
      const wanted = { ...filterArguments(), excerpt: EXCERPT_CHARS };
      return feed.show((offset, limit) => call("GET /memories", { ...wanted, offset, limit }));
    },
    refresh: () => (isSearching() ? results.load() : feed.refresh()),
    get keys() {
      return { f: narrowing.flip, ...(isSearching() ? { w: toggleWhy } : feed.keys) };
    },
  };
}

function noMatch() {
  const isFiltered = Object.keys(chosen()).length > 0;
  const advice = "Archived and superseded memories are left out unless you filter by their state.";
  return empty("search", "Nothing matches", advice, isFiltered && button("Remove the filters", clearFilters));
}

function nothingYet() {
  const advice =
    "Memories appear here as you work. Run `sidecar setup` to connect your agents and read your commits.";
  return empty("list", "Nothing remembered yet", advice, button("Add a memory", add, { look: "primary" }));
}
