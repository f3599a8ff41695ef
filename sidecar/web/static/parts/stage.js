// Holds the current view, and replaces it when the address names another view or project.

import { fill, h } from "../core/dom.js";
import { watch } from "../core/live.js";
import { admit } from "../core/projects.js";
import { parameter, parameters } from "../core/router.js";
import { baseName } from "../core/words.js";
import { listProjects } from "./sidebar.js";
import { empty, failure } from "./states.js";

/** @typedef {import("../views/index.js").Entry} Entry */

class Stage {
  element = h("div", { class: "stage", tabindex: -1 });
  /** @type {View | undefined} */
  view;
  /** Settles once the view is in the page. */
  ready = Promise.resolve();
  #place = "";
  #arguments = "";
  #watched = "";

  /**
   * @param {Entry} entry
   * @param {() => unknown} alongside Called once requests name the right project.
   */
  async show(entry, alongside) {
    const project = parameter("project");
    const place = `${entry.name} ${project}`;
    if (place !== this.#place) {
      [this.#place, this.#arguments, this.view] = [place, "", undefined];
      document.title = `${entry.title} · ${baseName(project)} · sidecar`;
      this.ready = this.#mount(entry, project, place);
    }
    await this.ready;
    if (place !== this.#place) return;
    alongside();
    if (!this.view) return;
    const given = parameters();
    given.delete("memory");
    if (given.toString() === this.#arguments) return;
    this.#arguments = given.toString();
    const shown = this.view.show();
    // After the request has left, since taking the focus lays the page out.
    if (document.activeElement === document.body) this.element.focus();
    await shown;
    // Only now, so that nothing competes with the first screen.
    if (this.#watched !== project) {
      this.#watched = project;
      watch();
      await listProjects().catch(() => undefined);
    }
  }

  /**
   * @param {Entry} entry
   * @param {string} project
   * @param {string} place
   */
  async #mount(entry, project, place) {
    try {
      const [{ create }, isAllowed] = await Promise.all([entry.load(), admit(project, listProjects)]);
      if (place !== this.#place) return;
      this.view = isAllowed ? create() : undefined;
      const advice = "Choose a project from the menu, or run `sidecar view` in that folder.";
      fill(this.element, this.view?.element ?? empty("file", "Sidecar knows no project there", advice));
    } catch (error) {
      if (place === this.#place)
        fill(
          this.element,
          failure(error, () => location.reload()),
        );
    }
  }
}

export const stage = new Stage();
