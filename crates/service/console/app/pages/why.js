// Why: one proposal, and all that speaks for and against it.

import { call } from "../api.js";
import { whenChanged } from "../dialogs.js";
import { address, h } from "../dom.js";
import {
  VERBS,
  diagnosis,
  headline,
  percent,
  remedy,
  several,
  time,
  value,
  word,
} from "../format.js";
import { panel } from "../panel.js";
import { verdicts } from "../report.js";
import {
  nextReading,
  badge,
  card,
  caseLink,
  empty,
  heading,
  instructions,
  meter,
  solution,
} from "../widgets.js";
import { plan, trace } from "../why/adaptation.js";
import { beside, contributions, readings } from "../why/evidence.js";

const [CASES_BESIDE, MOST_CANDIDATES] = [3, 5];

/** @param {Visit} visit */
export function why({ about, subject, signal }) {
  if (!subject) return chooser();
  const shown = panel(() => explain(about, subject));
  whenChanged(signal, shown);
  return shown;
}

function chooser() {
  const ref = h("input", {
    required: true,
    placeholder: "A proposal's ref",
    "aria-label": "A proposal's ref",
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = address("why", ref.value.trim());
  };
  const link = (/** @type {string} */ page) => h("a", { href: address(page.toLowerCase()) }, page);
  return [
    heading("Why", "The cases and readings behind one answer."),
    h(
      "div",
      "card",
      empty(
        "Choose a proposal",
        "Pick one in ",
        link("Live"),
        " or ",
        link("Review"),
        ", or paste its ref.",
      ),
      h("form", { class: "actions centre", onsubmit }, ref, h("button", "primary", "Explain")),
    ),
  ];
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {string} ref
 */
async function explain(about, ref) {
  const [then, { proposal: now }] = await Promise.all([
    call("get-proposal", { ref }),
    call("explain", { ref }),
  ]);
  const cited = now.cases.slice(0, CASES_BESIDE);
  if (now.contrast && cited.every(({ id }) => id !== now.contrast.case.id))
    cited.push(now.contrast.case);
  const found = await Promise.all(cited.map(({ id }) => call("get-case", { id })));
  const cases = found.map((each, place) => ({ ...each.case, similarity: cited[place].similarity }));

  const issued = { ref, asset: now.asset, status: then.status, top: then.proposed };
  const actions = verdicts(about, issued);
  const sides = [
    [verdict(about, now), plan(about, now), readings(about, then, now)],
    [contributions(now), failures(then)],
  ];
  const outdated = difference(about, then, now, actions);
  return [
    heading(
      now.asset || "Why",
      now.time && `The event at ${time(now.time)}.`,
      !outdated && actions,
    ),
    outdated,
    then.reports.map((report) => h("p", "notice", told(about, report))),
    h(
      "div",
      "columns",
      sides.filter((side) => side.some(Boolean)).map((side) => h("div", "panel", side)),
    ),
    beside(about, now, cases),
    trace(now),
  ];
}

/**
 * Reports are about the proposal as it was issued, so a later change of mind has to be plain.
 * @param {Api["DescribeResponse"]} about
 * @param {Api["GetProposalResponse"]} then
 * @param {Api["Proposal"]} now
 * @param {Child} actions
 */
function difference(about, then, now, actions) {
  const say = (/** @type {string} */ status, /** @type {Values} */ values) =>
    status === "STATUS_SOLVED"
      ? [diagnosis(about, values), remedy(about, values)].filter(Boolean).join(": ")
      : word(status);
  const was = say(then.status, then.proposed);
  if (was === say(now.status, now.solution)) return null;
  const words = [
    "When it was issued, the answer was ",
    h("strong", "", was),
    ". These buttons report on that. The answer from the present cases is below.",
  ];
  return h(
    "p",
    { class: "notice", "data-tone": "ambiguous" },
    h("span", "", words),
    h("div", "actions", actions),
  );
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["LearnedFeedback"]} report
 */
function told(
  about,
  { evaluator, verdict: given, solution: values, outcome, note, received, case_id },
) {
  const result = outcome !== "OUTCOME_UNSPECIFIED" && `, and the remedy ${word(outcome)}`;
  const what = `${VERBS[given]}${given === "VERDICT_CORRECT" ? " it to" : ""} ${diagnosis(about, values)}`;
  return h(
    "span",
    "",
    `${evaluator} ${what} at ${time(received)}`,
    result,
    " (",
    caseLink(case_id),
    "). ",
    note,
  );
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 */
function verdict(about, proposal) {
  const { status, candidates, gaps, expected, withheld, novelty } = proposal;
  const likely = (/** @type {Api["Candidate"]} */ { interval }) =>
    interval.length > 0 && h("span", "quiet", `likely ${interval.map(value).join(" to ")}`);
  const candidate = (/** @type {Api["Candidate"]} */ each) =>
    h("li", "", solution(about, each.solution), likely(each), meter(each.confidence));
  const offered = proposal.solution && candidates[0];
  const others = candidates.slice(offered ? 1 : 0, MOST_CANDIDATES);
  return h(
    "section",
    { class: "card verdict", "data-tone": word(status), "aria-label": "Answer" },
    h(
      "div",
      "actions",
      badge(status),
      offered && [h("span", "quiet", `${percent(offered.confidence)} confident`), likely(offered)],
    ),
    h("p", "big", headline(about, proposal)),
    withheld ? h("p", "", withheld) : instructions(about, proposal.solution),
    status === "STATUS_UNKNOWN" &&
      novelty > 1 &&
      h(
        "p",
        "",
        `It is ${value(Math.round(10 * novelty) / 10)} times as far from every case as a known problem may be.`,
      ),
    nextReading(proposal),
    expected.length > 0 && h("p", "quiet", `It expected ${expected.join(", ")}.`),
    gaps.map(({ attribute, reason }) =>
      h("p", "objection", `${attribute} was not used: ${word(reason)}.`),
    ),
    others.length > 0 && [
      h(
        "h3",
        "",
        status === "STATUS_UNKNOWN"
          ? "The nearest cases, though far off, say"
          : offered
            ? "Or else"
            : "Candidates",
      ),
      h("ul", "candidates", others.map(candidate)),
    ],
  );
}

/** @param {Api["GetProposalResponse"]} then */
function failures({ failures: all, status }) {
  if (status !== "STATUS_SOLVED") return null;
  const failure = (/** @type {Api["RemedyFailure"]} */ { case_id, asset, failed, why: reason }) =>
    h(
      "li",
      "objection",
      caseLink(case_id),
      asset && ` on ${asset}`,
      failed > 1 && `, ${several(failed, "time")}`,
      `: ${reason || "no reason was given"}`,
    );
  const list = all.length
    ? h("ul", "panel", all.map(failure))
    : h("p", "quiet", "None has been reported.");
  return card("Past failures of this remedy", "", list);
}
