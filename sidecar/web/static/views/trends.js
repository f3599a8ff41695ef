// Growth and use, by day.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { amend, parameter } from "../core/router.js";
import { number } from "../core/words.js";
import { segments } from "../parts/controls.js";
import { figures, page, scroller } from "../parts/page.js";
import { dayName, plot } from "../parts/plot.js";
import { empty, region } from "../parts/states.js";

/** @type {{label: string, tone: string, kinds: Api.Kind[]}[]} Twelve colours would be too many to tell apart. */
const GROUPS = [
  { label: "Commits and sessions", tone: "commit", kinds: ["commit", "session"] },
  { label: "Fixes and commands", tone: "fix", kinds: ["fix", "command"] },
  { label: "Rules and decisions", tone: "decision", kinds: ["preference", "style", "decision"] },
  { label: "Notes and the rest", tone: "risk", kinds: ["note", "fact", "risk", "task", "card"] },
];

const span = () => parameter("days") || "30";
/** @param {number[]} counts */
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

/** @returns {View} */
export function create() {
  const spans = segments(
    "Period",
    [
      ["30", "30 days"],
      ["90", "90 days"],
      ["365", "Year"],
    ],
    (days) => amend({ days }),
  );
  const plots = region(
    () => call("GET /trends", { days: span(), utc_offset: -new Date().getTimezoneOffset() }),
    draw,
    "column",
  );
  return {
    element: page("Trends", spans.element, scroller(plots.element)),
    show() {
      spans.press(span());
      return plots.load();
    },
    refresh: plots.load,
  };
}

/** @param {{days: Api.Day[]}} trends */
function draw({ days }) {
  const stored = days.at(-1)?.total;
  if (!stored)
    return empty("chart", "Nothing to plot yet", "Growth and use show here from the first memory on.");
  const dates = days.map((day) => day.date);
  const learned = GROUPS.map(({ label, tone, kinds }) => ({
    label,
    tone,
    values: days.map((day) => sum(kinds.map((kind) => day.learned[kind] ?? 0))),
  }));
  const used = { label: "Used", tone: "accent", values: days.map((day) => day.used) };
  const totals = { label: "Stored", tone: "accent", values: days.map((day) => day.total) };
  return [
    figures({
      Stored: number(stored),
      Learned: number(sum(learned.flatMap((one) => one.values))),
      Uses: number(sum(used.values)),
    }),
    plot("Memories stored", "area", dates, [totals]),
    plot("Learned each day", "bars", dates, learned),
    plot("Fetched or confirmed each day", "bars", dates, [used]),
    table(dates, [totals, ...learned, used]),
  ];
}

/**
 * @param {string[]} dates
 * @param {import("../parts/plot.js").Series[]} series
 */
function table(dates, series) {
  const rows = dates.map((date, place) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, dayName(date)),
      series.map((one) => h("td", {}, number(one.values[place] ?? 0))),
    ),
  );
  return h(
    "details",
    "numbers",
    h("summary", { "data-key": "numbers" }, "The same as a table"),
    h(
      "table",
      { tabindex: 0 },
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          ["Day", ...series.map((one) => one.label)].map((label) => h("th", { scope: "col" }, label)),
        ),
      ),
      h("tbody", {}, rows.reverse()),
    ),
  );
}
