// When each moment comes in the replay. That is real time, but for gaps too long to sit through or too short to see.

const [SHORTEST_GAP_MS, LONGEST_GAP_MS] = [500, 3000];
const IDLE_MS = 60_000;

export const LANES = /** @type {const} */ (["Prompts", "Tools", "Saves", "Errors", "Commits"]);

/**
 * @typedef {object} Cue
 * @property {Api.Moment} moment
 * @property {number} atMs
 * @property {number} idleMs The real time before it, if nothing happened for long.
 */

/** @param {Api.Moment[]} moments */
export function schedule(moments) {
  let atMs = 0;
  return moments.map((moment, place) => {
    const gapMs = Date.parse(moment.time) - Date.parse((moments[place - 1] ?? moment).time);
    if (place) atMs += Math.max(SHORTEST_GAP_MS, Math.min(LONGEST_GAP_MS, gapMs));
    return { moment, atMs, idleMs: gapMs >= IDLE_MS ? gapMs : 0 };
  });
}

/**
 * @param {Api.Moment} moment
 * @returns {{lanes: (typeof LANES)[number][], icon: IconName, tone: string, label: string}}
 */
export function natureOf({ type, tool, text, failed, writes }) {
  const label = tool || (writes ? "Edit" : text ? "Command" : "Tool");
  switch (type) {
    case "prompt":
      return { lanes: ["Prompts"], icon: "person", tone: "accent", label: "Prompt" };
    case "reply":
      return { lanes: ["Prompts"], icon: "session", tone: "commit", label: "Reply" };
    case "notice":
      return { lanes: ["Prompts"], icon: "fact", tone: "commit", label: "Notice" };
    case "save":
      return { lanes: ["Saves"], icon: "file", tone: "task", label: "Saved" };
    case "errors":
      return { lanes: ["Errors"], icon: "failed", tone: "bad", label: "Errors" };
    case "cleared":
      return { lanes: ["Errors"], icon: "done", tone: "good", label: "Errors cleared" };
    case "commit":
      return { lanes: ["Commits"], icon: "commit", tone: "decision", label: "Commit" };
    case "tool":
      if (failed)
        return { lanes: ["Tools", "Errors"], icon: "failed", tone: "bad", label: `${label} failed` };
      if (writes) return { lanes: ["Tools", "Saves"], icon: "edit", tone: "task", label };
      return { lanes: ["Tools"], icon: "command", tone: "commit", label };
  }
}
