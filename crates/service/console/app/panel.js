// A part of a page that loads by itself, says so when it cannot, and may keep itself fresh.

import { Failure } from "./api.js";
import { fill, h } from "./dom.js";
import { complaint } from "./format.js";
import { button } from "./widgets.js";

/** Rows keep still for this long after they were pointed at, so that a tap hits what was meant. */
const HOLD_MS = 2500;

/**
 * @param {() => Promise<Child>} load
 * @param {{ every: number, signal: AbortSignal }} [fresh] how often to load again, in milliseconds
 */
export function panel(load, fresh) {
  const trouble = h("div", { class: "notice", "data-tone": "error", role: "alert", hidden: true });
  const content = h("div", "panel", h("p", "loading", "Loading…"));
  const element = h("div", "panel", trouble, content);
  let [turns, loading, touched] = [0, 0, -Infinity];

  const held = () =>
    performance.now() - touched < HOLD_MS || document.querySelector("dialog[open]");

  /** @param {boolean} asked by a person, and not by the clock */
  async function show(asked) {
    const turn = ++turns;
    loading++;
    try {
      const loaded = await load();
      if (turn !== turns) return;
      trouble.hidden = true;
      if (asked || !held()) keepingFocus(content, () => fill(content, loaded));
    } catch (error) {
      if (turn !== turns) return;
      if (!(error instanceof Failure)) reportError(error);
      else if (error.code === "UNAUTHENTICATED") dispatchEvent(new Event("signedout"));
      content.querySelector(":scope > .loading")?.remove();
      const stale = content.hasChildNodes() && " What is shown may be out of date.";
      fill(trouble, h("span", "", complaint(error), stale), button("Try again", refresh));
      trouble.hidden = false;
    } finally {
      loading--;
    }
  }
  const refresh = () => show(true);

  if (fresh) {
    for (const kind of ["pointermove", "pointerdown", "keydown"]) {
      content.addEventListener(kind, () => (touched = performance.now()));
    }
    const timer = setInterval(
      () => loading || document.hidden || held() || show(false),
      fresh.every,
    );
    fresh.signal.addEventListener("abort", () => clearInterval(timer));
  }
  refresh();
  return Object.assign(element, { refresh });
}

/**
 * Gives the focus back to the stop that had it, or if that is gone to the one in its place.
 * @param {HTMLElement} within
 * @param {() => void} change
 */
function keepingFocus(within, change) {
  const before = stops(within);
  const place = before.findIndex((stop) => stop.contains(document.activeElement));
  change();
  if (place < 0) return;
  const after = stops(within);
  const same = after.find((stop) => stop.dataset.stop === before[place].dataset.stop);
  (same ?? after[place] ?? after.at(-1))?.focus({ preventScroll: true });
}

/**
 * The rows and cards that the keys step through.
 * @param {ParentNode} within
 */
export function stops(within) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll("[data-stop]")]);
}

/**
 * Loads `shown` again when a filter changes, and keeps the filters in the address to be shared.
 * @param {Record<string, HTMLInputElement | HTMLSelectElement>} filters
 * @param {...{ refresh: () => unknown }} shown
 */
export function follow(filters, ...shown) {
  let timer = 0;
  for (const [name, control] of Object.entries(filters)) {
    control.addEventListener("input", () => {
      const [page, search] = location.hash.split("?");
      const query = new URLSearchParams(search);
      query.set(name, control.value);
      history.replaceState(null, "", `${page}?${query}`);
      clearTimeout(timer);
      timer = setTimeout(() => shown.forEach((each) => each.refresh()), 200);
    });
  }
}
