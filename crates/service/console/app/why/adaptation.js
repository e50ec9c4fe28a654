// How rules changed a solution, and a plan with the questions that it still has.

import { call } from "../api.js";
import { attempt } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { value } from "../format.js";
import { verdicts } from "../report.js";
import { badge, button, card, caseLink, row, table } from "../widgets.js";

/** @param {Api["Proposal"]} proposal */
export function trace({ trace: steps }) {
  if (!steps.length) return null;
  const rows = steps.map(({ action, rule, case: source, field, before, after, note }) => {
    const change =
      field && `${field}: ${before === undefined ? "" : `${value(before)} → `}${value(after)}`;
    const by = [rule, rule && source && ", from ", source && caseLink(source)];
    return row(h("strong", "", action), by, h("div", "solution", change, h("span", "quiet", note)));
  });
  return card(
    "How the solution was adapted",
    "In order. Each copy begins a new attempt.",
    table(["Step", "By", "Change"], rows, "stack"),
  );
}

/**
 * Each answer gives a new proposal, with a ref of its own for the next answer and for reports.
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Proposal"]} proposal
 */
export function plan(about, proposal) {
  if (!proposal.plan) return null;
  const content = h("div", "panel");

  /** @param {{ ref: string, plan: Api["Plan"], solution: Values | undefined }} state */
  function show({ ref, plan: { finished, pieces, questions, answered }, solution }) {
    const compose = (/** @type {Ask<"compose">} */ request) =>
      attempt(async () => show(await call("compose", { ...request, ref })));
    const piece = (/** @type {Api["PlanPiece"]} */ { name, content: text, depth }) =>
      h("li", { "--depth": depth }, text || name);
    const settled = (/** @type {Api["PlanQuestion"]} */ { name, text, choices, by }) =>
      h(
        "li",
        "",
        h(
          "div",
          "solution",
          text || name,
          h("span", "quiet", `${choices.join(", ") || "none"}, by the ${by}`),
        ),
        by === "person" && button("Change", () => compose({ withdraw: [name] })),
      );
    const issued = { ref, asset: proposal.asset, status: "STATUS_SOLVED", top: solution };
    fill(
      content,
      h("div", "", badge(finished ? "PLAN_FINISHED" : "PLAN_OPEN")),
      h("ul", "pieces", pieces.map(piece)),
      questions.map((open) =>
        question(open, (choices) => compose({ answers: [{ question: open.name, choices }] })),
      ),
      answered.length > 0 && [
        h("h3", "", "Answered"),
        h("ul", "candidates", answered.map(settled)),
      ],
      finished && solution && ref !== proposal.ref && h("div", "actions", verdicts(about, issued)),
    );
  }
  show(proposal);
  return card("Plan", "", content);
}

/**
 * @param {Api["PlanQuestion"]} open
 * @param {(choices: string[]) => unknown} answer
 */
function question({ name, text, options, multiple }, answer) {
  const inputs = options.map((option) =>
    h("input", {
      type: multiple ? "checkbox" : "radio",
      name: "choice",
      value: option.name,
      required: !multiple,
    }),
  );
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    answer(inputs.filter((input) => input.checked).map((input) => input.value));
  };
  const labelled = options.map((option, place) =>
    h("label", "option", inputs[place], option.content || option.name),
  );
  return h(
    "form",
    { onsubmit },
    h(
      "fieldset",
      "options",
      h("legend", "", text || name),
      labelled,
      h("button", "primary", "Answer"),
    ),
  );
}
