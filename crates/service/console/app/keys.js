// Working by keyboard.

import { dialog } from "./dialogs.js";
import { h, part } from "./dom.js";
import { stops } from "./panel.js";
import { undo } from "./report.js";
import { facts } from "./widgets.js";

/** @type {[string, string][]} */
const KEYS = [
  ["1 – 5", "Live, Review, Why, Cases, Health"],
  ["j, k", "Next, previous"],
  ["/", "Search"],
  ["c", "Confirm"],
  ["e", "Correct"],
  ["r", "Reject"],
  ["w", "Why"],
  ["u", "Undo"],
  ["?", "This list"],
];

export function showKeys() {
  return dialog("Keys", h("div", "keys", facts(KEYS)));
}

/** @param {KeyboardEvent} event */
export function press(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.key === "Escape" && target.matches("main input")) return part("main").focus();
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (
    modified ||
    target.closest("input, textarea, select") ||
    document.querySelector("dialog[open]")
  )
    return;
  // A key that is held down must not report on one proposal after another.
  if (event.repeat && !"jk".includes(event.key)) return;
  const act = action(event.key, target);
  if (!act) return;
  event.preventDefault();
  act();
}

/**
 * @param {string} key
 * @param {HTMLElement} target
 * @returns {(() => unknown) | undefined}
 */
function action(key, target) {
  const all = stops(part("main"));
  const place = all.findIndex((stop) => stop.contains(target));
  if (key === "j") return () => all[place + 1]?.focus();
  if (key === "k") return () => all[Math.max(place - 1, 0)]?.focus();
  if (key === "/") return () => document.querySelector("input")?.focus();
  if (key === "u") return undo;
  if (key === "?") return showKeys;

  // In a list, a key is for the item in focus alone.
  const scope = all.length ? all[place] : part("main");
  const control = /^[1-5]$/.test(key)
    ? part(`nav a:nth-child(${key})`)
    : scope?.querySelector(`[data-press="${CSS.escape(key)}"]`);
  return control instanceof HTMLElement ? () => control.click() : undefined;
}
