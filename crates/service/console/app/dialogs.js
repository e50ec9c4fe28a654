// Asking a person something, and telling them what came of it.

import { fill, h, part } from "./dom.js";
import { complaint } from "./format.js";
import { button } from "./widgets.js";

/**
 * A form over the page. If `submit` fails, the form stays, with the reason and all that was typed.
 * @param {string} title
 * @param {Child} content
 * @param {{ label: string, submit: () => unknown, danger?: boolean }} [action]
 */
export function dialog(title, content, action) {
  const trouble = h("p", { class: "notice", "data-tone": "error", role: "alert", hidden: true });
  const proceed = action && h("button", action.danger ? "danger" : "primary", action.label);
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!proceed || proceed.ariaBusy) return;
    proceed.ariaBusy = "true";
    try {
      await action.submit();
      element.close();
    } catch (error) {
      fill(trouble, complaint(error));
      trouble.hidden = false;
    }
    proceed.ariaBusy = null;
  };
  const cancel = button(action ? "Cancel" : "Close", () => element.close());
  const form = h(
    "form",
    { onsubmit },
    h("h2", "", title),
    content,
    trouble,
    h("div", "actions end", cancel, proceed),
  );
  const element = h("dialog", { "aria-label": title }, form);
  document.body.append(element);
  element.showModal();
  return new Promise((closed) => element.addEventListener("close", closed)).then(() =>
    element.remove(),
  );
}

/**
 * A message at the foot of the screen, until the next one or until it is dismissed.
 * @param {string} message
 * @param {...Child} actions
 */
export function toast(message, ...actions) {
  const dismiss = button("×", () => fill(part("#toast")), { "aria-label": "Dismiss" });
  fill(part("#toast"), h("div", "toast", h("span", "", message), actions, dismiss));
}

/**
 * Does something that has no form to show its failure in.
 * @param {() => Promise<unknown>} act
 */
export async function attempt(act) {
  try {
    await act();
  } catch (error) {
    toast(`That did not work. ${complaint(error)}`);
    part("#toast .toast").dataset.tone = "error";
  }
}

/** Tells whichever page is open that the case base has changed. */
export function changed() {
  dispatchEvent(new Event("taught"));
}

/**
 * @param {AbortSignal} signal
 * @param {...{ refresh: () => unknown }} shown
 */
export function whenChanged(signal, ...shown) {
  addEventListener("taught", () => shown.forEach((each) => each.refresh()), { signal });
}
