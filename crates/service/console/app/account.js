// Signing in with a token, or giving a name where the service asks for none.

import { Failure, call, session } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { complaint } from "./format.js";
import { showKeys } from "./keys.js";
import { button, card, field } from "./widgets.js";

/** @param {() => void} enter */
export function signIn(enter) {
  const token = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "current-password",
  });
  const trouble = h("p", { class: "notice", "data-tone": "error", role: "alert", hidden: true });
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    session.token = token.value.trim();
    try {
      await call("describe", {});
      enter();
    } catch (error) {
      const refused = error instanceof Failure && error.code === "UNAUTHENTICATED";
      fill(trouble, refused ? "The service does not know that token." : complaint(error));
      [trouble.hidden, session.token] = [false, ""];
    }
  };
  const form = h(
    "form",
    { onsubmit },
    field("Token", token),
    trouble,
    h("button", "primary", "Sign in"),
  );
  queueMicrotask(() => token.focus());
  const note =
    "Whoever runs this service can give you a token. It is kept until you close this tab.";
  return h("div", "sign-in", card("Sign in", note, form));
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {() => void} enter
 */
export function account(about, enter) {
  const keys = button("?", showKeys, { class: "plain keys-help", "aria-label": "Keys" });
  if (about.proven) {
    // Loading afresh leaves nothing of this person's for the next one.
    const leave = () => {
      session.token = "";
      location.reload();
    };
    return [
      keys,
      h("span", "quiet who", `${about.caller} · ${about.role}`),
      button("Sign out", leave, { class: "plain" }),
    ];
  }
  const rename = () => {
    const name = h("input", { value: session.name, maxlength: 100, autocomplete: "name" });
    const submit = () => {
      session.name = name.value.trim();
      enter();
    };
    return dialog("Who is reporting?", field("Your name", name), { label: "Save", submit });
  };
  return [keys, button(session.name || "Give your name", rename, { class: "plain who" })];
}
