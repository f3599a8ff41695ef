// One conversation: the timeline, its controls, and the transcript that follows them.

import { call } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { address } from "../core/router.js";
import { number, plural } from "../core/words.js";
import { button, iconButton, segments } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { badge, mention } from "../parts/labels.js";
import { page, scroller } from "../parts/page.js";
import { notice, region } from "../parts/states.js";
import { lanes } from "./lanes.js";
import { natureOf, schedule } from "./schedule.js";
import { clock, transcript } from "./transcript.js";

const SPEEDS = [0.5, 1, 2, 4];

/**
 * @param {string} id
 * @returns {View}
 */
export function player(id) {
  /** @type {import("./schedule.js").Cue[]} */
  let cues = [];
  /** @type {(place: number, description: string) => void} */
  let mark = () => undefined;
  let [atMs, speed, frame] = [0, 1, 0];

  const title = h("span");
  const agent = h("span");
  const playing = h("span");
  const position = h("span", "position");
  const speeds = segments(
    "Speed",
    SPEEDS.map((one) => [String(one), `${one}×`]),
    (value) => setSpeed(Number(value)),
  );
  const controls = h(
    "div",
    "controls",
    playing,
    iconButton("Step back", () => stepBy(-1), { icon: "back", key: "←" }),
    iconButton("Step on", () => stepBy(1), { icon: "forward", key: "→" }),
    position,
    speeds.element,
  );
  const log = scroller();
  const body = region(() => call("GET /conversations/{id}", { id }), draw, "page");

  const endMs = () => cues.at(-1)?.atMs ?? 0;
  const place = () => cues.findLastIndex((cue) => cue.atMs <= atMs);

  /** @param {Api.Timeline} timeline */
  function draw({ conversation, moments, omitted, summary }) {
    cues = schedule(moments);
    const [strip, entries] = [lanes(cues, seek), transcript(cues, seek)];
    mark = (current, description) => {
      strip.moveTo(atMs, description);
      entries.moveTo(current);
    };
    fill(title, conversation.title);
    fill(agent, badge(conversation.agent));
    const top = log.scrollTop;
    fill(
      log,
      h(
        "div",
        "column",
        omitted > 0 && notice(`${plural(omitted, "earlier step")} left out`),
        entries.element,
        summary && h("p", "learned", h("span", "muted", "Summed up as"), mention(summary)),
      ),
    );
    queueMicrotask(() => (log.scrollTop = top)); // Once it is back in the page.
    seek(atMs);
    return [h("div", "deck", controls, strip.element), log];
  }

  /** @param {number} wantedMs */
  function seek(wantedMs) {
    atMs = Math.max(0, Math.min(endMs(), wantedMs));
    const current = place();
    const moment = cues[current]?.moment;
    if (!moment) return;
    const count = `${number(current + 1)} of ${number(cues.length)}`;
    fill(position, count, h("span", {}, ` · ${clock.format(new Date(moment.time))}`));
    mark(current, `${count}: ${natureOf(moment).label}`);
  }

  /** @param {number} steps */
  function stepBy(steps) {
    seek(cues[place() + steps]?.atMs ?? steps * Infinity);
  }

  function play() {
    if (atMs >= endMs()) seek(0);
    let last = performance.now();
    frame = requestAnimationFrame(function advance(now) {
      // A hidden tab gets no frames, and must not leap ahead on its return.
      seek(atMs + Math.min(250, Math.max(0, now - last)) * speed);
      last = now;
      if (atMs < endMs() && controls.isConnected) frame = requestAnimationFrame(advance);
      else pause();
    });
    fill(playing, button("Pause", pause, { icon: "pause", key: "Space", look: "primary" }));
  }

  function pause() {
    cancelAnimationFrame(frame);
    frame = 0;
    fill(playing, button("Play", play, { icon: "play", key: "Space", look: "primary" }));
  }

  /** @param {number | undefined} wanted */
  function setSpeed(wanted) {
    speed = wanted ?? speed;
    speeds.press(String(speed));
  }

  pause();
  setSpeed(1);
  const back = h("a", { class: "link", href: address("replay") }, "Replay");
  return {
    element: page([back, icon("forward", "tone-commit"), title], agent, body.element),
    show: body.load,
    refresh: body.load,
    keys: {
      " ": () => (frame ? pause() : play()),
      ArrowLeft: () => stepBy(-1),
      ArrowRight: () => stepBy(1),
      k: () => stepBy(-1),
      j: () => stepBy(1),
      Home: () => seek(0),
      End: () => seek(Infinity),
      "-": () => setSpeed(SPEEDS[SPEEDS.indexOf(speed) - 1]),
      "+": () => setSpeed(SPEEDS[SPEEDS.indexOf(speed) + 1]),
    },
  };
}
