// The model's vocabulary, and numbers and times as people read them.

// prettier-ignore
export const KINDS = /** @type {const} */ ([
  "note", "fact", "decision", "risk", "preference", "style", "task", "fix", "command", "commit", "session", "card",
]);
export const STATES = /** @type {const} */ (["active", "stale", "superseded", "archived", "closed"]);

export const SOURCES = new Map([
  ["user", "You"],
  ["agent", "An agent"],
  ["editor", "The editor"],
  ["shell", "A shell"],
  ["conversation", "A conversation"],
  ["git", "Git"],
  ["import", "An import"],
  ["repository", "The repository"],
  ["pack", "A pack"],
  ["sidecar", "Sidecar"],
]);

const GIST_CHARS = 1000;
const AGES_S = Object.entries({ y: 365 * 86_400, mo: 30 * 86_400, d: 86_400, h: 3600, m: 60 });
const numbers = new Intl.NumberFormat();
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} source */
export const who = (source) => SOURCES.get(source) ?? source;

/** @param {Api.Summary} memory */
export const packOf = ({ source, origin }) => (source === "pack" ? origin : null);

/** @param {Api.Summary} memory */
export function whose(memory) {
  if (packOf(memory)) return `The pack ${memory.origin}`;
  if (!memory.author) return who(memory.source);
  return memory.source === "user"
    ? `Teammate ${memory.author}`
    : `${who(memory.source)}, shared by ${memory.author}`;
}

/** @param {Api.Summary} memory */
export const fromWhom = (memory) => whose(memory).replace(/^./, (first) => first.toLowerCase());

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} count */
export const number = (count) => numbers.format(count);

/** @param {string} time */
export const dated = (time) => moments.format(new Date(time));

/** @param {string} path */
export const baseName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;

/**
 * @param {number} count
 * @param {string} one
 */
export function plural(count, one, many = one.replace(/y$/, "ie") + "s") {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** @param {string} time */
export function age(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = AGES_S.find(([, size]) => seconds >= size);
  return unit ? `${Math.floor(seconds / unit[1])}${unit[0]}` : "now";
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * A text on one line, without Markdown's marks or an opening that is only the title. Of a fix, what it added.
 * @param {string} text
 * @param {string} title
 */
export function gist(text, title) {
  const added = /^```diff$[^]*?^\+(?!\+\+)\s*(\S.*)/m.exec(text)?.[1];
  if (added) return `Now: ${added}`;
  const start = title.replace(/…$/, "");
  const rest = text.startsWith(start) ? text.slice(start.length) : text;
  const line = rest
    .slice(0, GIST_CHARS)
    .replace(/^(```\w*$|#+ |[-*>] )/gm, "")
    .replace(/\*\*(\S.*?)\*\*|\[([^\]]+)\]\(https?:[^)]*\)/g, "$1$2")
    .replace(/\s+/g, " ")
    .trim();
  if (rest === text || !line) return line;
  return start === title ? line.replace(/^[.:](\s|$)/, "") : `…${line}`;
}
