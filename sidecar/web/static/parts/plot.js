// A count for each day, as an area or as stacked bars.

import { fitted, h, svg } from "../core/dom.js";
import { number } from "../core/words.js";

/** @typedef {{label: string, tone: string, values: number[]}} Series */
/** @typedef {{x: (place: number) => number, y: (count: number) => number, slot: number}} Scale */

const [HEIGHT, TOP, BOTTOM, LEFT] = [160, 8, 22, 38];
const DATE_EVERY_PX = 96;
const short = new Intl.NumberFormat(undefined, { notation: "compact" });
const dayNames = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** @param {string} date */
export const dayName = (date) => dayNames.format(new Date(date));

/**
 * @param {string} title
 * @param {"area" | "bars"} shape
 * @param {string[]} dates
 * @param {Series[]} series
 */
export function plot(title, shape, dates, series) {
  const sums = dates.map((_, place) => series.reduce((sum, one) => sum + (one.values[place] ?? 0), 0));
  const peak = Math.max(...sums);
  const label = `${title}, over ${dates.length} days: ${number(sums.at(-1) ?? 0)} today, and ${number(peak)} at most`;
  const levels = levelsUpTo(peak);

  /** @param {number} width */
  function draw(width) {
    const slot = (width - LEFT) / dates.length;
    /** @type {Scale} */
    const scale = {
      slot,
      x: (place) => LEFT + (place + 0.5) * slot,
      y: (count) => HEIGHT - BOTTOM - (count / (levels.at(-1) ?? 1)) * (HEIGHT - TOP - BOTTOM),
    };
    return svg(
      "svg",
      { width, height: HEIGHT, role: "img", "aria-label": label },
      axes(levels, dates, scale, width),
      shape === "area" ? area(sums, scale) : bars(series, scale),
      dates.map((date, place) => {
        const lines = series.map((one) => `${one.label}: ${number(one.values[place] ?? 0)}`);
        const box = {
          class: "day",
          x: scale.x(place) - slot / 2,
          y: TOP,
          width: slot,
          height: HEIGHT - TOP - BOTTOM,
        };
        return svg("rect", box, svg("title", {}, [dayName(date), ...lines].join("\n")));
      }),
    );
  }

  const legend =
    series.length > 1 && series.map((one) => h("span", "legend", h("i", `tone-${one.tone}`), one.label));
  return h(
    "figure",
    "plot box",
    h("figcaption", {}, h("strong", {}, title), legend),
    fitted(h("div", "canvas"), draw),
  );
}

/**
 * Round whole numbers, from 0 to the first that is not below the peak.
 * @param {number} peak
 */
function levelsUpTo(peak) {
  const least = Math.max(1, peak / 4);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(peak / step)) + 1 }, (_, place) => place * step);
}

/**
 * @param {number[]} levels
 * @param {string[]} dates
 * @param {Scale} scale
 * @param {number} width
 */
function axes(levels, dates, { x, y, slot }, width) {
  const every = Math.ceil(DATE_EVERY_PX / slot);
  return [
    levels.map((level) => [
      svg("line", { x1: LEFT, x2: width, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, short.format(level)),
    ]),
    dates.map((date, place) => {
      const isLast = place === dates.length - 1;
      const at = { x: isLast ? width : x(place), y: HEIGHT - 4, "text-anchor": isLast ? "end" : "middle" };
      return (dates.length - 1 - place) % every === 0 && svg("text", at, dayName(date));
    }),
  ];
}

/**
 * @param {number[]} values
 * @param {Scale} scale
 */
function area(values, { x, y }) {
  const line = `M${values.map((value, place) => `${x(place)} ${y(value)}`).join("L")}`;
  return svg(
    "g",
    "tone-accent",
    svg("path", { class: "area", d: `${line}V${y(0)}H${x(0)}z` }),
    svg("path", { class: "curve", d: line }),
  );
}

/**
 * @param {Series[]} series
 * @param {Scale} scale
 */
function bars(series, { x, y, slot }) {
  const width = slot > 4 ? slot * 0.7 : slot;
  return series.map(({ tone, values }, level) =>
    svg(
      "g",
      `bars tone-${tone}`,
      values.map((value, place) => {
        const below = series.slice(0, level).reduce((sum, one) => sum + (one.values[place] ?? 0), 0);
        return (
          value > 0 &&
          svg("rect", { x: x(place) - width / 2, y: y(below + value), width, height: y(0) - y(value) })
        );
      }),
    ),
  );
}
