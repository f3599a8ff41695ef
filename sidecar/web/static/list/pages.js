// A long list of memories, of which only the pages in use are fetched and kept.

const PAGE_ROWS = 100;
const PAGES_KEPT = 30;

/** @typedef {(offset: number, limit: number) => Promise<{memories: Api.Memory[], total: number}>} Source */

export class Pages {
  total = 0;
  /** @type {Map<number, Api.Memory[]>} Oldest first. */
  #pages = new Map();

  /** @param {Source} source */
  constructor(source) {
    this.source = source;
  }

  /** @param {number} index */
  at(index) {
    return this.#pages.get(Math.floor(index / PAGE_ROWS))?.[index % PAGE_ROWS];
  }

  /**
   * Among the rows that are here.
   * @param {string | undefined} id
   */
  indexOf(id) {
    for (const [number, memories] of this.#pages) {
      const place = memories.findIndex((memory) => memory.id === id);
      if (place >= 0) return number * PAGE_ROWS + place;
    }
    return undefined;
  }

  /**
   * The numbers of the pages that these rows still need.
   * @param {number} first
   * @param {number} last
   */
  missing(first, last) {
    const start = Math.floor(Math.max(0, first) / PAGE_ROWS);
    const length = Math.floor(Math.max(0, last) / PAGE_ROWS) - start + 1;
    return Array.from({ length }, (_, place) => start + place).filter((number) => !this.#pages.has(number));
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  async fetch(first, last) {
    await Promise.all(
      this.missing(first, last).map(async (number) => {
        const { memories, total } = await this.source(number * PAGE_ROWS, PAGE_ROWS);
        // The total stays that of the first answer, so that the list changes only when it is refreshed.
        if (!this.#pages.size) this.total = total;
        this.#pages.set(number, memories);
      }),
    );
    for (const number of [...this.#pages.keys()].slice(0, -PAGES_KEPT)) this.#pages.delete(number);
  }
}
