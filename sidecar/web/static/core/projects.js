// Which project the page is about. The address names it by a folder, or as `user` for the user scope.

import { parameter } from "./router.js";
import { session } from "./session.js";

export const USER = "user";

export function isUserScope() {
  return parameter("project") === USER;
}

/** @type {string | null} */
let admitted = null;

/** The folder that requests name. */
export function folder() {
  return admitted;
}

/**
 * Have requests name a project, if sidecar knows it. Any site can link to this page, and must not make the
 * daemon take up a folder of its choosing.
 * @param {string} project
 * @param {() => Promise<Api.Project[]>} list
 */
export async function admit(project, list) {
  const isKnown =
    [USER, admitted, session.folder].includes(project) ||
    (await list()).some((one) => one.folders.includes(project));
  if (project === parameter("project")) admitted = isKnown && project !== USER ? project : null;
  return isKnown;
}

/** The scope to which lists and searches are held, if any. */
export function scope() {
  return isUserScope() ? "user" : null;
}

/**
 * One folder for each project. The session's own stands for its project, since it may be a worktree.
 * @param {Api.Project[]} projects As listed from the session's folder.
 */
export function foldersOf(projects) {
  const others = projects
    .filter((project) => !project.is_current)
    .map((project) => project.folders.find((one) => !project.missing.includes(one)));
  return [...new Set([session.folder, ...others])].filter((one) => one != null);
}
