// Why: one proposal, and all that speaks for and against it.

import { call } from "../api.js";
import { whenChanged } from "../dialogs.js";
import { address, h } from "../dom.js";
import { VERBS, diagnosis, headline, remedy, several, time, value, word } from "../format.js";
import { panel } from "../panel.js";
import { verdicts } from "../report.js";
import { badge, card, caseLink, empty, heading, meter, solution } from "../widgets.js";
import { plan, trace } from "../why/adaptation.js";
import { beside, contributions, readings } from "../why/evidence.js";

const CASES_BESIDE = 3;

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
  const lead = now.time ? `The event at ${time(now.time)}.` : "One event.";
  return [
    heading(now.asset || "Why", lead, verdicts(about, issued)),
    difference(about, then, now),
    then.reports.map((report) => h("p", "notice", told(about, report))),
    h("div", "columns", h("div", "panel", verdict(about, now), failures(then)), contributions(now)),
    plan(about, now),
    beside(about, now, cases),
    readings(about, then, now),
    trace(now),
  ];
}

/**
 * Reports are about the proposal as it was issued, so a later change of mind has to be plain.
 * @param {Api["DescribeResponse"]} about
 * @param {Api["GetProposalResponse"]} then
 * @param {Api["Proposal"]} now
 */
function difference(about, then, now) {
  const say = (/** @type {string} */ status, /** @type {Values} */ values) =>
    status === "STATUS_SOLVED"
      ? [diagnosis(about, values), remedy(about, values)].filter(Boolean).join(": ")
      : word(status);
  const was = say(then.status, then.proposed);
  if (was === say(now.status, now.solution)) return null;
  const words = [
    "When it was issued, the answer was ",
    h("strong", "", was),
    ", and that is what a report here is about. Below is today's answer.",
  ];
  return h("p", { class: "notice", "data-tone": "ambiguous" }, h("span", "", words));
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
  const { status, candidates, gaps, expected, withheld } = proposal;
  const candidate = (/** @type {Api["Candidate"]} */ { solution: values, confidence, interval }) =>
    h(
      "li",
      "",
      solution(about, values),
      interval.length > 0 && h("span", "quiet", `likely ${interval.map(value).join(" to ")}`),
      meter(confidence),
    );
  return h(
    "section",
    { class: "card verdict", "data-tone": word(status), "aria-label": "Answer" },
    h("div", "", badge(status)),
    h("p", "big", headline(about, proposal)),
    h("p", "", withheld || remedy(about, proposal.solution)),
    expected.length > 0 && h("p", "quiet", `It expected ${expected.join(", ")}.`),
    gaps.map(({ attribute, reason }) =>
      h("p", "objection", `${attribute} was not used: ${word(reason)}.`),
    ),
    candidates.length > 0 && [
      h(
        "h3",
        "",
        status === "STATUS_UNKNOWN" ? "The nearest cases, though far off, say" : "Candidates",
      ),
      h("ul", "candidates", candidates.slice(0, 5).map(candidate)),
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
