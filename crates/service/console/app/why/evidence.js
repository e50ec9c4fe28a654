// The readings and cases that an answer rests on.

import { trend } from "../charts.js";
import { h } from "../dom.js";
import { diagnosis, measure, percent, remedy, subject, value } from "../format.js";
import { button, card, caseLink, meter, row, table } from "../widgets.js";

const [FIRST_REASONS, FIRST_ATTRIBUTES] = [5, 12];

/** @param {Api["Proposal"]} proposal */
export function contributions({ reasons, cases, status }) {
  // An unknown event may be like a case in all that tells the known faults apart, and yet be new.
  if (!reasons.length || status === "STATUS_UNKNOWN") return null;
  const full = Math.max(...reasons.map(({ contribution }) => Math.abs(contribution)), 1e-6);
  const first = reasons.slice(0, FIRST_REASONS).sort((a, b) => b.contribution - a.contribution);
  const rows = [...first, ...reasons.slice(FIRST_REASONS)].map((reason) => {
    const both = `${measure(reason.value, reason.unit)}; case: ${value(reason.case_value)}`;
    const name = h("div", "solution", subject(reason), h("span", "quiet", both));
    return row(name, meter(reason.contribution, full));
  });
  const rest = reasons
    .slice(FIRST_REASONS)
    .reduce((sum, { contribution }) => sum + contribution, 0);
  const note = [
    `What each reading adds to the ${percent(cases[0].similarity)} similarity with `,
    caseLink(cases[0].id),
    ".",
  ];
  return card(
    "What makes it similar",
    note,
    folded(
      ["Reading", "Contribution"],
      rows,
      FIRST_REASONS,
      "halves",
      `; the rest add ${percent(rest)}`,
    ),
  );
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 * @param {(Api["Case"] & { similarity: number })[]} cases
 */
export function beside(about, proposal, cases) {
  const unknown = proposal.status === "STATUS_UNKNOWN";
  const separating = new Set(
    proposal.contrast?.differences.slice(0, unknown ? 0 : 3).map(({ attribute }) => attribute),
  );
  const isRival = (/** @type {string} */ id) => id === proposal.contrast?.case.id;
  const heads = cases.map(({ id, similarity, solution, rejected }) =>
    h(
      "div",
      "solution",
      h("strong", "", rejected && "not ", diagnosis(about, solution)),
      h("span", "", remedy(about, solution)),
      h("span", "", caseLink(id), !unknown && ` · ${percent(similarity)}\u00a0similar`),
    ),
  );
  const rows = byWeight(about, proposal).map(({ name, unit }) => {
    const cell = (/** @type {Api["Case"]} */ { id, event }) =>
      h(isRival(id) && separating.has(name) ? "mark" : "span", "", value(event.problem[name]));
    return row(
      [name, " ", h("span", "quiet", unit)],
      h("strong", "", value(proposal.problem[name])),
      ...cases.map(cell),
    );
  });
  const note =
    separating.size > 0 &&
    "Marked readings set it apart from the nearest case with another diagnosis.";
  const title = cases.length ? "Beside its nearest cases" : "The event";
  return card(
    title,
    note,
    folded(["Reading", h("strong", "", "This event"), ...heads], rows, FIRST_ATTRIBUTES, "compare"),
  );
}

/**
 * From the node's latest proposals if they hold this one, and otherwise from the event's window.
 * @param {Api["DescribeResponse"]} about
 * @param {Api["GetProposalResponse"]} then
 * @param {Api["Proposal"]} proposal
 */
export function readings(about, { event, recent, place }, proposal) {
  const own = [...event.window, { time: event.time, values: event.problem }];
  const [series, marked] = recent.length > own.length ? [recent, place] : [own, own.length - 1];
  if (series.length < 2) return null;
  const numbers = byWeight(about, proposal).filter(
    ({ name }) => typeof event.problem[name] === "number",
  );
  // Nothing says which readings matter to an unknown event, so more of them are shown.
  const figures = numbers
    .slice(0, proposal.status === "STATUS_UNKNOWN" ? 8 : 4)
    .map(({ name, unit }) => {
      const points = series.map(({ time: at, values }, index) => {
        const y = values[name];
        return { at, y: typeof y === "number" ? y : null, marked: index === marked };
      });
      return h(
        "figure",
        "",
        h("figcaption", "", name, " ", h("span", "quiet", unit)),
        trend(name, points),
      );
    });
  const note = marked === undefined ? "This event is older than these." : "The dot is this event.";
  return figures.length > 0 && card("Recent readings", note, h("div", "trends", figures));
}

/**
 * The attributes, those that the reasons name first.
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 */
function byWeight({ attributes }, { reasons }) {
  const ranks = new Map(
    reasons.map(({ attribute }, rank) => /** @type {const} */ ([attribute, rank])).reverse(),
  );
  const rank = (/** @type {Api["Column"]} */ { name }) => ranks.get(name) ?? reasons.length;
  return attributes.toSorted((a, b) => rank(a) - rank(b));
}

/**
 * A table that shows its first rows until the rest are asked for.
 * @param {Child[]} columns
 * @param {HTMLElement[]} rows
 * @param {number} first
 * @param {string} kind
 * @param {string} [remark] on the rows that are not shown
 */
function folded(columns, rows, first, kind, remark = "") {
  const shown = table(columns, rows.slice(0, first), kind);
  const unfold = () => {
    shown.querySelector("tbody")?.append(...rows.slice(first));
    more.remove();
  };
  const more = button(`Show all ${value(rows.length)}${remark}`, unfold, { class: "plain" });
  return [shown, rows.length > first && more];
}
