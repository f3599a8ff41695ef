// A list of any length, of which only the rows in sight are in the page.

import { isOutage } from "../core/api.js";
import { fill, focus, h } from "../core/dom.js";
import { parameter } from "../core/router.js";
import { number } from "../core/words.js";
import { followCursor } from "../memory/pane.js";
import { button } from "../parts/controls.js";
import { failure, skeleton } from "../parts/states.js";
import { Pages } from "./pages.js";

const ROW_PX = 56; // As in lists.css.
const SPARE_ROWS = 8;
const FETCHED_AHEAD_ROWS = 40;

/**
 * @typedef {object} Options
 * @property {(memory: Api.Memory) => HTMLElement} row
 * @property {() => Child} empty
 * @property {(total: number) => void} counted
 */

export class Feed {
  #list = h("ul", "rows");
  #track = h("div", "track", this.#list);
  #instead = h("div", {}, skeleton());
  #scroller = h(
    "div",
    { class: "scroller", tabindex: -1, onscroll: () => this.#draw() },
    this.#track,
    this.#instead,
  );
  #news = h("div", "news");
  element = h("div", { class: "feed", "aria-busy": "true" }, this.#scroller, this.#news);

  /** @type {Keys} */
  keys = {
    j: () => this.#moveTo(this.#cursor(-1) + 1),
    k: () => this.#moveTo(this.#cursor(1) - 1),
    Home: () => this.#moveTo(0),
    End: () => this.#moveTo(Infinity),
  };

  #options;
  /** @type {import("./pages.js").Source | undefined} */
  #source;
  /** @type {Pages | undefined} */
  #pages;
  /** @type {Map<Api.Memory | number, HTMLElement>} What is drawn, by memory, or by index while it is awaited. */
  #rows = new Map();
  #turn = 0;
  #unseen = 0;
  #isFetching = false;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
  }

  /**
   * Start from the top of another list.
   * @param {import("./pages.js").Source} source
   */
  show(source) {
    this.#source = source;
    return this.refresh();
  }

  /** Let go of every row, which would otherwise outlast its erasure. */
  clear() {
    this.#turn += 1;
    this.#source = this.#pages = undefined;
    this.#rows.clear();
    fill(this.#list);
  }

  /** Fetch anew. Someone who has scrolled down keeps the same rows in the same place. */
  async refresh() {
    if (!this.#source) return;
    const turn = ++this.#turn;
    const fresh = new Pages(this.#source);
    const old = this.#pages?.source === this.#source ? this.#pages : undefined;
    try {
      const shift = await this.#fetchInSight(fresh, old);
      if (turn === this.#turn) this.#adopt(fresh, old, shift);
    } catch (error) {
      if (turn === this.#turn && !(old && isOutage(error))) this.#fail(error);
    }
  }

  /**
   * Returns how far down the rows in sight have moved.
   * @param {Pages} fresh
   * @param {Pages | undefined} old
   */
  async #fetchInSight(fresh, old) {
    const [first, last] = old ? this.#inSight() : [0, 0];
    await fresh.fetch(first, last);
    if (!old || this.#scroller.scrollTop === 0) return 0;
    for (const guess of [0, fresh.total - old.total]) {
      await fresh.fetch(first + guess, last + guess);
      for (let index = first; index <= last; index++) {
        const found = fresh.indexOf(old.at(index)?.id);
        if (found !== undefined) return found - index;
      }
    }
    return 0;
  }

  /**
   * @param {Pages} fresh
   * @param {Pages | undefined} old
   * @param {number} shift
   */
  #adopt(fresh, old, shift) {
    const top = old ? this.#scroller.scrollTop + shift * ROW_PX : 0;
    const drawn = [...this.#rows];
    const focused = this.#focused();
    this.#rows = new Map();
    // A row that has not changed keeps its element, and so a click or a selection under way.
    for (const [was, row] of drawn) {
      const now = typeof was === "object" && fresh.at(fresh.indexOf(was.id) ?? -1);
      if (now && JSON.stringify(now) === JSON.stringify(was)) this.#rows.set(now, row);
    }
    this.#pages = fresh;
    this.#track.style.height = `${fresh.total * ROW_PX}px`;
    if (shift || !old) this.#scroller.scrollTop = top;
    fill(this.#instead, !fresh.total && this.#options.empty());
    this.#announce(old ? Math.max(0, this.#unseen + shift) : 0);
    this.#options.counted(fresh.total);
    this.element.ariaBusy = null;
    this.#draw();
    for (const [memory, row] of this.#rows) {
      const isNew = old && top === 0 && typeof memory === "object" && old.indexOf(memory.id) === undefined;
      if (isNew) row.classList.add("arrived");
    }
    if (focused !== undefined && this.#focused() === undefined) {
      focus(this.#link(Math.min(focused + shift, fresh.total - 1)), { preventScroll: true });
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#pages = undefined;
    this.#track.style.height = "0";
    this.#announce(0);
    fill(this.#list);
    fill(
      this.#instead,
      failure(error, () => this.refresh()),
    );
    this.element.ariaBusy = null;
  }

  #draw() {
    const pages = this.#pages;
    if (!pages) return;
    const [first, last] = this.#inSight(SPARE_ROWS);
    /** @type {Map<Api.Memory | number, HTMLElement>} */
    const rows = new Map();
    for (let index = first; index <= last; index++) {
      const memory = pages.at(index);
      const row =
        this.#rows.get(memory ?? index) ?? (memory ? this.#options.row(memory) : h("li", "row awaited"));
      row.ariaPosInSet = String(index + 1);
      row.ariaSetSize = String(pages.total);
      rows.set(memory ?? index, row);
    }
    this.#rows = rows;
    arrange(this.#list, [...rows.values()]);
    this.#list.style.transform = `translateY(${first * ROW_PX}px)`;
    if (this.#unseen && this.#scroller.scrollTop === 0) this.#announce(0);
    void this.#fetchAhead(pages);
  }

  /**
   * One request at a time, so that dragging the scrollbar does not queue one for each place passed.
   * @param {Pages} pages
   */
  async #fetchAhead(pages) {
    const wanted = this.#inSight(FETCHED_AHEAD_ROWS);
    if (this.#isFetching || !pages.missing(...wanted).length) return;
    this.#isFetching = true;
    try {
      await pages.fetch(...wanted);
    } catch (error) {
      if (pages === this.#pages && !isOutage(error)) this.#fail(error);
      return;
    } finally {
      this.#isFetching = false;
    }
    this.#draw();
  }

  /** @returns {[first: number, last: number]} */
  #inSight(spare = 0) {
    const { scrollTop, clientHeight } = this.#scroller;
    const last = Math.floor((scrollTop + clientHeight) / ROW_PX) + spare;
    return [
      Math.max(0, Math.floor(scrollTop / ROW_PX) - spare),
      Math.min((this.#pages?.total ?? 0) - 1, last),
    ];
  }

  /** @param {number} unseen */
  #announce(unseen) {
    this.#unseen = unseen;
    const toTop = () => this.#scroller.scrollTo(0, 0);
    fill(this.#news, unseen > 0 && button(`${number(unseen)} new`, toTop, { icon: "up", look: "primary" }));
  }

  #focused() {
    const row = this.#list.querySelector("li:focus-within");
    return row ? Number(row.ariaPosInSet) - 1 : undefined;
  }

  /** @param {number} otherwise Counted from the first row in sight. */
  #cursor(otherwise) {
    return this.#focused() ?? this.#pages?.indexOf(parameter("memory")) ?? this.#inSight()[0] + otherwise;
  }

  /** @param {number} index */
  #link(index) {
    return this.#list.querySelector(`[aria-posinset="${index + 1}"] a`);
  }

  /** @param {number} wanted */
  async #moveTo(wanted) {
    if (!this.#pages?.total) return;
    const index = Math.max(0, Math.min(this.#pages.total - 1, wanted));
    if (!this.#pages.at(index)) await this.#pages.fetch(index, index).catch(() => undefined);
    const { scrollTop, clientHeight } = this.#scroller;
    this.#scroller.scrollTop = Math.min(
      index * ROW_PX,
      Math.max(scrollTop, (index + 1) * ROW_PX - clientHeight),
    );
    this.#draw();
    focus(this.#link(index), { preventScroll: true });
    followCursor(this.#link(index));
  }
}

/**
 * Give an element these children without moving any that it has, which would cost them the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
function arrange(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
  });
}
