// A frame may be denied storage. The page then remembers only until it is reloaded.

/** @type {Map<string, string>} */
const fallback = new Map();

/** @param {"token" | "theme"} name */
export function stored(name) {
  try {
    return fallback.get(name) ?? localStorage.getItem(name);
  } catch {
    return null;
  }
}

/**
 * @param {"token" | "theme"} name
 * @param {string} value
 */
export function store(name, value) {
  try {
    localStorage.setItem(name, value);
  } catch {
    fallback.set(name, value);
  }
}
