// Every node is made here, and every string becomes text or an attribute's value: never markup.

const UNSEEN = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Props} [props]
 * @param {...Child} children
 */
export function h(tag, props = {}, ...children) {
  return dress(document.createElement(tag), props, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Props} [props]
 * @param {...Child} children
 */
export function svg(tag, props = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}

/**
 * Replace what an element holds. The focus, and being open, pass to the newcomer with the same `data-key`.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  const opened = element.querySelectorAll("[open] > summary");
  /** @param {Element | null} old */
  const heirOf = (old) =>
    element.querySelector(`[data-key="${CSS.escape(old?.getAttribute("data-key") ?? "")}"]`);
  element.replaceChildren();
  append(element, children);
  for (const summary of opened) heirOf(summary)?.parentElement?.setAttribute("open", "");
  if (focused) focus(heirOf(focused), { preventScroll: true });
}

/**
 * @param {Element | null | undefined} element
 * @param {FocusOptions} [options]
 */
export function focus(element, options) {
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus(options);
}

/**
 * Draw now and whenever the element's width changes.
 * @param {HTMLElement} element
 * @param {(width: number) => Child} draw
 */
export function fitted(element, draw) {
  let drawnAt = 0;
  new ResizeObserver(() => {
    // Not in the observer's own turn, where a change of height is reported as an error.
    requestAnimationFrame(() => {
      const width = element.clientWidth;
      if (width && width !== drawnAt) fill(element, draw((drawnAt = width)));
    });
  }).observe(element);
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Props} props
 * @param {Child[]} children
 */
function dress(element, props, children) {
  for (const [name, value] of Object.entries(typeof props === "string" ? { class: props } : props)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), () => value());
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child} child
 */
function append(element, child) {
  if (Array.isArray(child)) for (const one of child) append(element, one);
  else if (child instanceof Node) element.append(child);
  else if (child !== false && child != null && child !== "") element.append(visible(String(child)));
}

/**
 * Spell out the characters that would reorder a line, or show as a box.
 * @param {string} text
 */
function visible(text) {
  return text.replace(UNSEEN, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
