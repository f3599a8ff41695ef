import { call } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { foldersOf, isUserScope, USER } from "../core/projects.js";
import { address, go, parameter, viewName } from "../core/router.js";
import { session } from "../core/session.js";
import { toggleTheme } from "../core/theme.js";
import { baseName, number } from "../core/words.js";
import { viewsOnOffer } from "../views/index.js";
import { iconButton } from "./controls.js";
import { showHelp } from "./help.js";
import { icon } from "./icons.js";

/** @type {HTMLSelectElement} */
export const switcher = h("select", {
  "aria-label": "Project",
  onchange: () => go(address(viewName(), { project: switcher.value })),
  onfocus: () => listProjects().catch(() => undefined),
});
const links = h("nav", { "aria-label": "Views" });
const waiting = h("span", "count");
const connection = h("span", "connection");

export const sidebar = h(
  "header",
  "sidebar",
  h(
    "div",
    "switcher",
    h("img", { src: "/static/icon.svg", alt: "sidecar", width: 20, height: 20 }),
    switcher,
  ),
  links,
  h(
    "div",
    "foot",
    connection,
    iconButton("Light or dark", toggleTheme, { icon: "theme", key: "t" }),
    iconButton("Keyboard shortcuts", showHelp, { icon: "keyboard", key: "?" }),
  ),
);

/** @type {string[]} */
let folders = [];
let offered = "";

export function drawSidebar() {
  drawSwitcher();
  fill(
    links,
    viewsOnOffer().map(({ name, title, key, icon: symbol }) =>
      h(
        "a",
        {
          href: address(name),
          "aria-current": name === viewName() && "page",
          "data-key": name,
          title: `${title} (g ${key})`,
        },
        icon(symbol),
        title,
        name === "review" && waiting,
      ),
    ),
  );
  connection.textContent = session.connection === "live" ? "Live" : "Offline";
  connection.classList.toggle("lost", session.connection !== "live");
}

/** Returns the projects, with all the folders of each. */
export async function listProjects() {
  const { projects } = await call("GET /projects", { project: null });
  folders = foldersOf(projects);
  drawSwitcher();
  return projects;
}

export async function countWaiting() {
  const project = parameter("project");
  const review = isUserScope() ? null : await call("GET /review").catch(() => null);
  const count = review ? review.contradictions_total + review.stale_total + review.conflicts.length : 0;
  if (project === parameter("project")) waiting.textContent = count ? number(count) : "";
}

function drawSwitcher() {
  const current = parameter("project");
  const all = [...new Set([...folders, current])].filter((one) => one && one !== USER);
  /** @param {string} path */
  const label = (path) =>
    all.filter((one) => baseName(one) === baseName(path)).length > 1 ? path : baseName(path);
  // Drawing it anew would close it under someone who is choosing.
  if (!switcher.length || offered !== all.join("\n")) {
    offered = all.join("\n");
    const options = all.map((value) => h("option", { value }, label(value)));
    fill(switcher, options, h("option", { value: USER }, "User scope"));
  }
  switcher.value = current;
  switcher.title = isUserScope() ? "What holds in every project" : current;
}
