// One case: what it says, how it stands, and who taught it.

import { call, may } from "../api.js";
import { attempt, changed, toast, whenChanged } from "../dialogs.js";
import { h } from "../dom.js";
import { VERBS, diagnosis, measure, time, value, word } from "../format.js";
import { panel } from "../panel.js";
import { badge, button, card, caseLink, facts, heading, instructions } from "../widgets.js";
import { marks, retract } from "./cases.js";

/** @type {Record<string, string>} */
const DONE = { ACT_PIN: "pinned", ACT_UNPIN: "unpinned", ACT_RESTORE: "restored" };

/** @param {Visit} visit */
export function oneCase({ about, subject, signal }) {
  const shown = panel(async () => {
    const found = (await call("get-case", { id: subject })).case;
    const { asset, time: at, problem } = found.event;
    const lead = [asset, at && time(at)].filter(Boolean).join(" · ");
    const values = facts(
      about.attributes.map(({ name, unit }) => [name, measure(problem[name], unit)]),
    );
    return [
      heading(`Case ${found.id}`, lead, may(about, "admin") && curation(found)),
      h(
        "div",
        "columns",
        h("div", "panel", summary(about, found), provenance(about, found)),
        card("Problem", "", values),
      ),
    ];
  });
  whenChanged(signal, shown);
  return shown;
}

/** @param {Api["Case"]} found */
function curation({ id, state, pinned }) {
  const act = (/** @type {string} */ label, /** @type {Api["Act"]} */ code) =>
    button(label, () =>
      attempt(async () => {
        await call("curate-case", { id, act: code });
        toast(`Case ${id} is ${DONE[code]}.`);
        changed();
      }),
    );
  const aside = ["CASE_STATE_ARCHIVED", "CASE_STATE_QUARANTINED"].includes(state);
  const stands = aside || state === "CASE_STATE_ACTIVE";
  return [
    aside && act("Restore", "ACT_RESTORE"),
    pinned ? act("Unpin", "ACT_UNPIN") : stands && act("Pin", "ACT_PIN"),
  ];
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Case"]} found
 */
function summary(about, found) {
  return h(
    "section",
    { class: "card verdict", "data-tone": word(found.state), "aria-label": "Solution" },
    h("div", "marks", badge(found.state), marks(found)),
    h("p", "big", found.rejected && "not ", diagnosis(about, found.solution)),
    instructions(about, found.solution),
    h("p", "quiet", standing(found)),
    facts([
      ["Times taught", value(found.count)],
      ["Archived cases it answers for", value(found.inherited)],
      ["The remedy", `worked ${value(found.worked)}, failed ${value(found.failed)}`],
      ["Proposals that cited it", `right ${value(found.helped)}, wrong ${value(found.misled)}`],
    ]),
  );
}

/**
 * Why a case is set aside, or would be.
 * @param {{ state?: string, removal: string, replaced_by: string }} found
 * @returns {Child}
 */
export function standing({ state, removal, replaced_by }) {
  const other = caseLink(replaced_by);
  if (state === "CASE_STATE_RETRACTED") return "Every lesson that taught it was retracted.";
  if (state === "CASE_STATE_SUPERSEDED")
    return ["An evaluator gave this problem the solution of ", other, "."];
  if (removal === "REMOVAL_REDUNDANT")
    return ["It adds nothing to ", other, ", which answers for it."];
  if (removal === "REMOVAL_NOISE")
    return ["It looks mislabelled: ", other, " and others around it disagree."];
  if (removal === "REMOVAL_STALE")
    return ["It looks out of date: ", other, " and other later reports disagree."];
  return removal === "REMOVAL_MISLEADING" && "The proposals that cited it were mostly wrong.";
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Case"]} found
 */
function provenance(about, { lessons, curation: last }) {
  const entry = (
    /** @type {string} */ what,
    /** @type {Child} */ detail,
    /** @type {Child} */ action,
  ) => h("li", "", h("div", "solution", h("span", "", what), h("span", "quiet", detail)), action);
  const lesson = (
    /** @type {Api["Lesson"]} */ { evaluator, verdict, source, feedback_id, outcome, note, at },
  ) => {
    const what = feedback_id
      ? `${evaluator} ${VERBS[verdict]} a proposal`
      : `${evaluator} imported it from ${source}`;
    const detail = [
      time(at),
      outcome !== "OUTCOME_UNSPECIFIED" && `the remedy ${word(outcome)}`,
      note,
    ];
    const allowed = may(about, evaluator === about.caller ? "evaluate" : "admin");
    const act = () =>
      retract(`this report by ${evaluator}`, "It can be reported again.", {
        evaluator,
        feedback_id,
      });
    return entry(
      what,
      detail.filter(Boolean).join(" · "),
      feedback_id && allowed && button("Retract…", act),
    );
  };
  const entries = [
    last && entry(`${last.by} ${DONE[last.act]} it`, time(last.at), null),
    lessons.toReversed().map(lesson),
  ];
  return card(
    "Provenance",
    "",
    lessons.length || last ? h("ul", "candidates", entries) : h("p", "quiet", "No lesson stands."),
  );
}
