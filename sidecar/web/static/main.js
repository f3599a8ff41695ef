// Signs in, and then keeps the page level with the address.

import { fill, focus, h } from "./core/dom.js";
import { listenForKeys, step } from "./core/keys.js";
import { changed, keepLive, REMOVED, watch } from "./core/live.js";
import { USER } from "./core/projects.js";
import { address, amend, go, parameter, viewName, watchAddress } from "./core/router.js";
import { session, signIn, takeToken } from "./core/session.js";
import { followTheme, toggleTheme } from "./core/theme.js";
import { followCursor, NEW, pane } from "./memory/pane.js";
import { banner, doorstep, drawBanner } from "./parts/banner.js";
import { showHelp } from "./parts/help.js";
import { refreshAges } from "./parts/labels.js";
import { countWaiting, drawSidebar, sidebar, switcher } from "./parts/sidebar.js";
import { stage } from "./parts/stage.js";
import { toasts, undoLast } from "./parts/toast.js";
import { VIEWS, viewsOnOffer } from "./views/index.js";

const RETRY_MS = 2000;
const TICK_MS = 60_000;
const FIRST_SCREEN_MS = 1500;

let lastAddress = "#/memories";

followTheme();
takeToken(lastAddress);
watchAddress(() => void (takeToken(lastAddress) ? reenter() : show()));
addEventListener("storage", (event) => {
  if (event.key === "token" && session.connection !== "live") void enter();
});
void enter();

async function enter() {
  if (location.hash === REMOVED) {
    fill(document.body, doorstep("removed"));
    return;
  }
  const isLive = await signIn();
  if (sidebar.isConnected) watch();
  else if (isLive) start();
  else {
    fill(document.body, doorstep(session.connection === "refused" ? "refused" : "stopped"));
    if (session.connection === "stopped") setTimeout(() => void enter(), RETRY_MS);
  }
}

/** With an address pasted into the open tab, which may have been given out in another project. */
async function reenter() {
  const before = session.folder;
  await enter();
  if (session.folder !== before) go(address("memories", { project: session.folder ?? USER }));
}

function start() {
  fill(
    document.body,
    h("div", "app", sidebar, h("main", {}, banner, h("div", "panes", stage.element, pane.element), toasts)),
  );
  session.onConnection = () => {
    drawBanner();
    drawSidebar();
  };
  keepLive(() => Promise.all([stage.view?.refresh(), pane.refresh(), countWaiting()]));
  listenForKeys(() => ({ ...everywhere(), ...stage.view?.keys, ...pane.keys() }));
  // Staleness and a conversation's steps write no audit record, and so make no news.
  setInterval(() => {
    refreshAges();
    if (!document.hidden && session.connection === "live") void changed();
  }, TICK_MS);
  // A browser does not try again for a module that it failed to fetch, as it would while the daemon is away.
  setTimeout(() => void Promise.allSettled(VIEWS.map((view) => view.load())), FIRST_SCREEN_MS);
  void show();
}

async function show() {
  if (!sidebar.isConnected) return;
  const entry = viewsOnOffer().find((view) => view.name === viewName());
  if (!parameter("project")) amend({ project: session.folder ?? USER }, { replace: true });
  else if (!entry) go(address("memories"), { replace: true });
  else {
    lastAddress = location.hash;
    drawSidebar();
    await stage.show(entry, pane.show);
  }
}

/** @returns {Keys} */
function everywhere() {
  return {
    ...Object.fromEntries(viewsOnOffer().map((view) => [`g ${view.key}`, () => go(address(view.name))])),
    "g p": () => switcher.focus(),
    "/": search,
    "?": showHelp,
    j: () => followCursor(step(stage.element, 1)),
    k: () => followCursor(step(stage.element, -1)),
    n: () => amend({ memory: NEW }),
    t: toggleTheme,
    u: undoLast,
  };
}

function search() {
  if (viewName() !== "memories") go(address("memories"));
  else if (!stage.element.checkVisibility({ visibilityProperty: true })) amend({ memory: null });
  void stage.ready.then(() => focus(stage.element.querySelector("[type=search]")));
}
