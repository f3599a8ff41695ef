// The address is `#/view?project=…&memory=…`, with the view's own arguments. It holds all that a link should.

/** @type {() => void} */
let onChange = () => undefined;

/** @param {() => void} listener */
export function watchAddress(listener) {
  onChange = listener;
  addEventListener("hashchange", listener);
}

export function viewName() {
  return /^#\/([^?]+)/.exec(location.hash)?.[1] ?? "memories";
}

export function parameters() {
  return new URLSearchParams(/\?(.*)/.exec(location.hash)?.[1]);
}

/** @param {string} name */
export function parameter(name) {
  return parameters().get(name) ?? "";
}

/**
 * The address of a view in the current project.
 * @param {string} view
 * @param {Arguments} [given]
 */
export function address(view, given) {
  return `#/${view}?${query({ project: parameter("project"), ...given })}`;
}

/**
 * @param {string} target
 * @param {{replace?: boolean}} [options]
 */
export function go(target, { replace = false } = {}) {
  if (target === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", target);
  onChange();
}

/**
 * Change some of the current view's arguments.
 * @param {Arguments} changes
 * @param {{replace?: boolean}} [options]
 */
export function amend(changes, options) {
  go(address(viewName(), { ...Object.fromEntries(parameters()), ...changes }), options);
}

/** @param {Arguments} given */
export function query(given) {
  const present = Object.entries(given).filter(([, value]) => value != null && value !== "");
  return new URLSearchParams(present.map(([name, value]) => [name, String(value)])).toString();
}
