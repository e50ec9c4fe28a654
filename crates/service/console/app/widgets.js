// The pieces that pages are made of.

import { address, h } from "./dom.js";
import { diagnosis, percent, remedy, word } from "./format.js";

/**
 * @param {string} title
 * @param {Child} lead
 * @param {...Child} tools
 */
export function heading(title, lead, ...tools) {
  const words = h("div", "", h("h1", "", title), h("p", "quiet", lead));
  return h("header", "heading", words, h("div", "tools", tools));
}

/**
 * @param {string} title
 * @param {Child} note
 * @param {...Child} content
 */
export function card(title, note, ...content) {
  const top = h("header", "", h("h2", "", title), note && h("p", "quiet", note));
  return h("section", { class: "card", "aria-label": title }, top, content);
}

/**
 * @param {string} title
 * @param {...Child} advice what to do next
 */
export function empty(title, ...advice) {
  return h("div", "empty", h("strong", "", title), h("p", "quiet", advice));
}

/**
 * A status, doubt or state, in its colour.
 * @param {string} code
 */
export function badge(code) {
  return h("span", { class: "badge", "data-tone": word(code) }, word(code));
}

/**
 * A bar with its figure.
 * @param {number} share
 * @param {number} [full] the share at which the bar is full
 */
export function meter(share, full = 1) {
  const bar = h("span", { class: share < 0 ? "against" : "", "--share": Math.abs(share) / full });
  return h("span", "meter", h("span", "track", bar), h("span", "figure", percent(share)));
}

/**
 * @param {Child} label
 * @param {() => unknown} act is awaited, and cannot be set off again meanwhile
 * @param {import("./dom.js").Attributes} [attributes] `data-press` names its key
 */
export function button(label, act, attributes = {}) {
  const onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await act();
    } finally {
      element.ariaBusy = null;
    }
  };
  const element = h("button", { type: "button", onclick, ...attributes }, label);
  return element;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("label", "field", h("span", "", label), control);
}

/**
 * @param {string} label
 * @param {string | null} text
 */
export function searchBox(label, text) {
  return h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: text ?? "",
    maxlength: 200,
  });
}

/**
 * @param {string} label
 * @param {[string, string][]} options each a value and its words
 * @param {string | null} chosen
 */
export function choice(label, options, chosen) {
  const all = options.map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", { "aria-label": label }, all);
}

/**
 * @param {Child[]} columns
 * @param {Child} rows
 * @param {string} [kind] `stack` folds each row up on a narrow screen
 */
export function table(columns, rows, kind = "") {
  const head = h(
    "tr",
    "",
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  return h("div", "scroll", h("table", kind, h("thead", "", head), h("tbody", "", rows)));
}

/** @param {...Child} cells */
export function row(...cells) {
  return h(
    "tr",
    "",
    cells.map((cell) => h("td", "", cell)),
  );
}

/**
 * A link that the whole of its row or tile follows, and that the keys step through.
 * @param {string} href
 * @param {Child} label
 * @param {string} [key] tells it again after a refresh
 */
export function rowLink(href, label, key = href) {
  return h("a", { href, class: "whole", "data-stop": key }, label);
}

/** @param {string} id */
export function caseLink(id) {
  return h("a", { href: address("cases", id) }, `case\u00a0${id}`);
}

/**
 * A diagnosis above its remedy.
 * @param {Api["DescribeResponse"]} about
 * @param {Values | undefined} values
 */
export function solution(about, values) {
  return h(
    "div",
    "solution",
    h("strong", "", diagnosis(about, values)),
    h("span", "quiet", remedy(about, values)),
  );
}

/**
 * A remedy in full, with its procedures as numbered steps.
 * @param {Api["DescribeResponse"]} about
 * @param {Values | undefined} values
 */
export function instructions(about, values) {
  const all = Object.entries(values ?? {});
  const brief = Object.fromEntries(all.filter(([, given]) => !Array.isArray(given)));
  const procedures = all.map(
    ([name, given]) =>
      Array.isArray(given) && [
        h("h3", "", name),
        h(
          "ol",
          "",
          given.map((step) => h("li", "", String(step))),
        ),
      ],
  );
  return [h("p", "", remedy(about, brief)), procedures];
}

/** @param {Api["Proposal"]} proposal */
export function nextReading({ ask }) {
  return ask && h("p", "", "A reading of ", h("strong", "", ask), " would best tell them apart.");
}

/** @param {[string, Child][]} entries */
export function facts(entries) {
  return h(
    "dl",
    "facts",
    entries.map(([name, given]) => h("div", "", h("dt", "", name), h("dd", "", given))),
  );
}

/** @param {[string, Child, Child?][]} entries each a name, a figure and a remark */
export function figures(entries) {
  const figure = (/** @type {typeof entries[0]} */ [name, given, remark]) =>
    h("div", "card", h("dt", "", name), h("dd", "big", given), h("dd", "quiet", remark));
  return h("dl", "figures", entries.map(figure));
}
