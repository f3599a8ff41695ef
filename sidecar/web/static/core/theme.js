import { store, stored } from "./storage.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

export function followTheme() {
  prefersDark.addEventListener("change", apply);
  addEventListener("storage", apply);
  apply();
}

/** Going back to the system's theme goes back to following it. */
export function toggleTheme() {
  const next = root.dataset.theme === "dark" ? "light" : "dark";
  store("theme", next === system() ? "" : next);
  apply();
}

function system() {
  return prefersDark.matches ? "dark" : "light";
}

function apply() {
  root.dataset.theme = stored("theme") || system();
}
