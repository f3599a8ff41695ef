// Exactly what a new conversation would be told.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { amend, parameter } from "../core/router.js";
import { number } from "../core/words.js";
import { button, field, select, setValue, whenTyped } from "../parts/controls.js";
import { linkingIds } from "../parts/labels.js";
import { figures, page, scroller } from "../parts/page.js";
import { empty, notice, region } from "../parts/states.js";
import { attempt, toast } from "../parts/toast.js";

/** @returns {View} */
export function create() {
  const agent = select({ "": "Any agent" });
  agent.addEventListener("change", () => amend({ agent: agent.value }));
  const prompt = h("input", { placeholder: "Try one, to see what it would add" });
  whenTyped(prompt, (value) => amend({ prompt: value }, { replace: true }));
  const brief = region(
    () => call("POST /brief", { agent: parameter("agent"), prompt: parameter("prompt") }),
    draw,
  );

  async function listAgents() {
    const { agents } = await call("GET /health");
    agent.append(...agents.map((value) => h("option", { value }, value)));
    setValue(agent, parameter("agent"));
  }

  void attempt(listAgents);
  return {
    element: page(
      "Brief",
      null,
      scroller(
        h(
          "div",
          "column",
          h("p", "muted", "This is what the next conversation will be told, word for word."),
          h("div", "asking", field("Agent", agent), field("First prompt", prompt)),
          brief.element,
        ),
      ),
    ),
    show() {
      setValue(agent, parameter("agent"));
      setValue(prompt, parameter("prompt"));
      return brief.load();
    },
    refresh: brief.load,
  };
}

/** @param {Api.Brief} brief */
function draw({ text, ids, tokens, omitted, notices }) {
  const warnings = notices.map((one) => notice(one));
  if (!text)
    return [
      warnings,
      empty(
        "file",
        "Nothing to tell yet",
        "Rules, pinned memories, open tasks and where work stopped go into the brief.",
      ),
    ];
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  };
  return [
    warnings,
    figures({ Tokens: number(tokens), Memories: number(ids.length), "Did not fit": number(omitted) }),
    h(
      "div",
      "box",
      h(
        "pre",
        "brief",
        text
          .split(/(?<=\n)/)
          .map((line) => h("span", line.startsWith("#") ? "heading" : "", linkingIds(line, ids))),
      ),
      h(
        "div",
        "verdict",
        h("p", "muted", `${number(text.length)} characters`),
        button("Copy", () => attempt(copy), { icon: "copy", id: "copy" }),
      ),
    ),
  ];
}
