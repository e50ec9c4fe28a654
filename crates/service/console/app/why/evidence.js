// The readings and cases that an answer rests on.

import { trend } from "../charts.js";
import { h } from "../dom.js";
import { diagnosis, measure, percent, remedy, subject, value } from "../format.js";
import { button, card, caseLink, meter, row, table } from "../widgets.js";

const [FIRST_REASONS, FIRST_ATTRIBUTES, MOST_TRENDS] = [8, 12, 6];

/** @param {Api["Proposal"]} proposal */
export function contributions(proposal) {
  const { reasons, cases, status } = proposal;
  if (!reasons.length) return null;
  const unknown = status === "STATUS_UNKNOWN";
  const full = Math.max(...reasons.map(({ contribution }) => Math.abs(contribution)), 1e-6);
  const rows = telling(proposal).map((reason) =>
    row(
      subject(reason),
      measure(reason.value, reason.unit),
      measure(reason.case_value, reason.unit),
      meter(reason.contribution, full),
    ),
  );
  const note = [
    "What each reading adds to the ",
    percent(cases[0].similarity),
    " similarity with ",
    caseLink(cases[0].id),
    ".",
  ];
  const title = unknown ? "How it differs from the nearest case" : "What makes it similar";
  return card(
    title,
    note,
    folded(["Reading", "Event", "Case", "Contribution"], rows, FIRST_REASONS),
  );
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 * @param {(Api["Case"] & { similarity: number })[]} cases
 */
export function beside(about, proposal, cases) {
  const separating = new Set(
    proposal.contrast?.differences.slice(0, 3).map(({ attribute }) => attribute),
  );
  const isRival = (/** @type {string} */ id) => id === proposal.contrast?.case.id;
  const heads = cases.map(({ id, similarity, solution, rejected }) =>
    h(
      "div",
      "solution",
      h("strong", "", rejected && "not ", diagnosis(about, solution)),
      h("span", "", remedy(about, solution)),
      h("span", "", caseLink(id), ` · ${percent(similarity)} similar`),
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
  const figures = numbers.slice(0, MOST_TRENDS).map(({ name, unit }) => {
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
 * The reasons. What makes an event unknown is where it differs, so there that comes first.
 * @param {Api["Proposal"]} proposal
 */
function telling({ reasons, status }) {
  return status === "STATUS_UNKNOWN"
    ? reasons.toSorted((a, b) => a.contribution - b.contribution)
    : reasons;
}

/**
 * The attributes, those that the reasons name first.
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 */
function byWeight({ attributes }, proposal) {
  const ordered = telling(proposal);
  const ranks = new Map(
    ordered.map(({ attribute }, rank) => /** @type {const} */ ([attribute, rank])).reverse(),
  );
  const rank = (/** @type {Api["Column"]} */ { name }) => ranks.get(name) ?? ordered.length;
  return attributes.toSorted((a, b) => rank(a) - rank(b));
}

/**
 * A table that shows its first rows until the rest are asked for.
 * @param {Child[]} columns
 * @param {HTMLElement[]} rows
 * @param {number} first
 * @param {string} [kind]
 */
function folded(columns, rows, first, kind) {
  const shown = table(columns, rows.slice(0, first), kind);
  const unfold = () => {
    shown.querySelector("tbody")?.append(...rows.slice(first));
    more.remove();
  };
  const more = button(`Show all ${value(rows.length)}`, unfold, { class: "plain" });
  return [shown, rows.length > first && more];
}
