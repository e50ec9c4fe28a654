// Review: the proposals that a report would teach most about.

import { call, may } from "../api.js";
import { whenChanged } from "../dialogs.js";
import { address, h } from "../dom.js";
import {
  diagnosis,
  headline,
  measure,
  percent,
  remedy,
  several,
  subject,
  time,
  value,
  word,
} from "../format.js";
import { follow, panel } from "../panel.js";
import { pick, verdicts } from "../report.js";
import { nextReading, badge, empty, heading, meter, searchBox, solution } from "../widgets.js";

const [MOST_CARDS, MOST_ROUTINE, MOST_CANDIDATES, MOST_READINGS] = [50, 10, 3, 8];

/** @param {Visit} visit */
export function review({ about, query, signal }) {
  const asset = searchBox("Asset", query.get("asset"));
  const load = async () => {
    const { reviews, doubtful } = await call("list-reviews", {
      asset: asset.value,
      limit: MOST_CARDS,
    });
    const cards = reviews.map((each) => item(about, each));
    const routine = cards.slice(doubtful, doubtful + MOST_ROUTINE);
    const advice = asset.value
      ? "No asset of that name has a proposal in doubt."
      : "Unknown, ambiguous and disputed proposals will appear here.";
    return [
      doubtful ? cards.slice(0, doubtful) : h("div", "card", empty("Nothing is in doubt", advice)),
      doubtful > cards.length &&
        h("p", "quiet", `${value(doubtful - cards.length)} more will follow these.`),
      routine.length > 0 && [
        h(
          "header",
          "aside",
          h("h2", "", "Spot checks"),
          h("p", "quiet", "Solved, the least confident first."),
        ),
        routine,
      ],
    ];
  };
  const shown = panel(load, { every: 3000, signal });
  follow({ asset }, shown);
  whenChanged(signal, shown);
  const barred =
    !may(about, "evaluate") &&
    h("p", "notice", "Your token can read but not report. Ask for one with the evaluate role.");
  return [
    heading("Review", "What a report would teach the most about comes first.", asset),
    barred,
    shown,
  ];
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Review"]} review
 */
function item(about, { doubt, latest: { proposal, issued: last }, proposals, since }) {
  const issued = { ...proposal, top: proposal.candidates[0]?.solution };
  const key = JSON.stringify([
    proposal.asset || proposal.id,
    doubt,
    proposal.solution?.[about.diagnosis],
  ]);
  const name = proposal.asset || "No asset";
  const count =
    proposals > 1
      ? `${several(proposals, "event")} from ${time(since)} to ${time(last)}`
      : time(since);
  const options = proposal.candidates
    .slice(0, MOST_CANDIDATES)
    .map((each) =>
      h(
        "li",
        "",
        solution(about, each.solution),
        meter(each.confidence),
        pick(about, issued, each.solution),
      ),
    );
  const why = h(
    "a",
    { class: "button plain", href: address("why", proposal.ref), "data-press": "w" },
    "Why?",
  );
  return h(
    "article",
    {
      class: "card review",
      tabindex: -1,
      "data-stop": key,
      "data-tone": word(doubt),
      "aria-label": name,
    },
    h(
      "header",
      "",
      h("h2", "", name),
      doubt !== "DOUBT_ROUTINE" && badge(doubt),
      h("span", "quiet", count),
    ),
    h(
      "div",
      "says",
      h(
        "p",
        "answer",
        h("strong", "", headline(about, proposal)),
        " ",
        remedy(about, proposal.solution),
      ),
      doubt === "DOUBT_AMBIGUOUS"
        ? h("ul", "candidates", options)
        : h("p", "quiet", grounds(about, proposal)),
      doubt === "DOUBT_UNKNOWN" && h("p", "quiet", readings(about, proposal)),
      nextReading(proposal),
      doubt === "DOUBT_DISPUTED" && objections(about, proposal),
    ),
    h("div", "actions", verdicts(about, issued), why),
  );
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 */
function grounds(about, { solution: offered, confidence, reasons, cases, withheld }) {
  if (withheld) return withheld;
  if (!cases.length) return "There is no case to compare it with.";
  if (!offered)
    return `The nearest is case ${cases[0].id}, ${diagnosis(about, cases[0].solution)}, but it is too far off.`;
  const telling = reasons.map(
    (reason) => `${subject(reason)} ${measure(reason.value, reason.unit)}`,
  );
  return [`${percent(confidence)} confident`, ...telling].join(" · ");
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 */
function objections(about, { warnings }) {
  return warnings.map(({ id, solution: tried, rejected, why }) => {
    const what = rejected ? `${diagnosis(about, tried)} was rejected` : "The remedy failed";
    return h("p", "objection", `${what} in case ${id}${why && `: ${why}`}`);
  });
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 */
function readings({ attributes }, { problem }) {
  const given = attributes.filter(({ name }) => Object.hasOwn(problem, name));
  const first = given
    .slice(0, MOST_READINGS)
    .map(({ name, unit }) => `${name}\u00a0${measure(problem[name], unit)}`);
  return `${first.join(" · ")}${given.length > first.length ? " …" : ""}`;
}
