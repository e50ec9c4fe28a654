// Confirming, correcting and rejecting a proposal, and taking that back.

import { Failure, call, may } from "./api.js";
import { attempt, changed, dialog, toast } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { VERBS, diagnosis, remedy } from "./format.js";
import { button, field } from "./widgets.js";

/**
 * A proposal as it was issued. `top` is its best candidate, whether or not that was offered.
 * @typedef {{ ref: string, asset: string, status: string, top: Values | undefined }} Issued
 */

/**
 * This tab's reports, the latest last.
 * @type {{ evaluator: string, id: string, what: string }[]}
 */
const made = [];

/**
 * The ids of reports that got no receipt, so that sending one again cannot teach it twice.
 * @type {Map<string, string>}
 */
const unanswered = new Map();

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Issued} issued
 */
export function verdicts(about, issued) {
  if (!may(about, "evaluate") || !issued.ref) return [];
  const quick = (/** @type {Api["Verdict"]} */ verdict) => () =>
    attempt(() => send(about, issued, { verdict }));
  const solved = issued.status === "STATUS_SOLVED";
  const guessed = issued.top && issued.status !== "STATUS_UNKNOWN";
  return [
    solved && button("Confirm", quick("VERDICT_CONFIRM"), { class: "primary", "data-press": "c" }),
    button(solved ? "Correct…" : "Say what it was…", () => correct(about, issued), {
      class: !solved && "primary",
      "data-press": "e",
    }),
    guessed &&
      button(solved ? "Reject" : `Not ${diagnosis(about, issued.top)}`, quick("VERDICT_REJECT"), {
        "data-press": "r",
      }),
  ];
}

/**
 * One tap to settle an ambiguous proposal in favour of a candidate.
 * @param {Api["DescribeResponse"]} about
 * @param {Issued} issued
 * @param {Values} solution
 */
export function pick(about, issued, solution) {
  const act = () => attempt(() => send(about, issued, { verdict: "VERDICT_CORRECT", solution }));
  const label = `It was ${diagnosis(about, solution)}`;
  return may(about, "evaluate") && button("It was this", act, { "aria-label": label });
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Issued} issued
 * @param {Partial<Api["Feedback"]> & { verdict: Api["Verdict"] }} report
 */
async function send(about, issued, report) {
  const content = JSON.stringify([issued.ref, report]);
  // `randomUUID` is not offered to a page without TLS.
  const random = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  const id = unanswered.get(content) ?? `console-${random}`;
  unanswered.set(content, id);
  await call("submit-feedback", { feedback: { ...report, id, ref: issued.ref } });
  unanswered.delete(content);

  const joint = report.verdict === "VERDICT_CORRECT" ? " to" : "";
  const named = diagnosis(about, report.solution ?? issued.top);
  const what = `${issued.asset || "Proposal"}: ${VERBS[report.verdict]}${joint} ${named}`;
  made.push({ evaluator: about.caller, id, what });
  toast(`${what}.`, button("Undo", undo));
  changed();
}

/** Takes back this tab's latest report that still stands. */
export async function undo() {
  const last = made.pop();
  if (!last) return toast("There is nothing to undo.");
  await attempt(async () => {
    try {
      await call("retract", { evaluator: last.evaluator, feedback_id: last.id });
    } catch (error) {
      // One that was retracted elsewhere would bar the way to those before it.
      if (!(error instanceof Failure && error.code === "NOT_FOUND")) made.push(last);
      throw error;
    }
    toast(`Undone. ${last.what} no longer counts.`);
    changed();
  });
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Issued} issued
 */
function correct(about, issued) {
  const offered = issued.status === "STATUS_SOLVED" ? issued.top : undefined;
  const form = solutionForm(about, offered);
  const outcomes = [
    ["UNSPECIFIED", "Not known yet"],
    ["WORKED", "It worked"],
    ["FAILED", "It failed"],
  ];
  const radios = outcomes.map(([code], place) =>
    h("input", { type: "radio", name: "outcome", value: `OUTCOME_${code}`, checked: place === 0 }),
  );
  const labelled = radios.map((radio, place) => h("label", "option", radio, outcomes[place][1]));
  const note = h("textarea", { rows: 2, maxlength: 4000 });
  const submit = () => {
    const outcome = /** @type {Api["Outcome"]} */ (radios.find((radio) => radio.checked)?.value);
    const report = { outcome, note: note.value.trim() };
    return offered && form.isAsOffered()
      ? send(about, issued, { ...report, verdict: "VERDICT_CONFIRM" })
      : send(about, issued, { ...report, verdict: "VERDICT_CORRECT", solution: form.read() });
  };
  const content = [
    form.fields,
    h("fieldset", "options", h("legend", "", "Did the remedy work?"), labelled),
    field("Note", note),
  ];
  const title = issued.asset ? `What was found on ${issued.asset}?` : "What was found?";
  return dialog(title, content, { label: "Teach it", submit });
}

/**
 * A control for each field. Known diagnoses are suggested, and each brings its usual remedy.
 * @param {Api["DescribeResponse"]} about
 * @param {Values | undefined} offered
 */
function solutionForm(about, offered) {
  const text = (/** @type {unknown} */ given) =>
    Array.isArray(given) ? given.join("\n") : String(given ?? "");
  const controls = about.solution.map(({ name, type }) => {
    const leads = name === about.diagnosis;
    const common = { required: leads, autofocus: leads, autocomplete: "off" };
    const control = ["number", "category"].includes(type)
      ? h("input", {
          ...common,
          type: type === "number" ? "number" : "text",
          step: "any",
          list: leads && "diagnoses",
        })
      : h("textarea", { ...common, rows: 2 });
    control.value = text(offered?.[name]);
    return { name, type, leads, control, suggested: control.value };
  });
  const [lead] = controls.filter(({ leads }) => leads);
  const [suggestions, hint] = [h("datalist", { id: "diagnoses" }), h("p", "quiet")];

  /** @type {Api["Diagnosis"][] | undefined} */
  let known;
  const suggest = () => {
    const typed = lead.control.value.trim().toLowerCase();
    const match = known?.find(({ name }) => name.toLowerCase() === typed);
    const usual =
      typed === text(offered?.[lead.name]).toLowerCase() ? offered : match?.solutions[0];
    // What a person has typed is never replaced.
    for (const other of controls.filter(
      (each) => !each.leads && each.control.value === each.suggested,
    )) {
      other.control.value = other.suggested = text(usual?.[other.name]);
    }
    fill(hint, typed && known?.length ? !match && "This will be a new diagnosis." : "");
  };
  lead.control.addEventListener("focus", () => lead.control.select(), { once: true });
  if (lead.type !== "number") {
    lead.control.addEventListener("input", suggest);
    // Without suggestions, the form still works.
    const listed = call("list-diagnoses", {}).catch(() => undefined);
    listed.then((found) => {
      known = found?.diagnoses;
      suggest();
      fill(
        suggestions,
        known?.map(({ name, solutions }) =>
          h("option", { value: name }, remedy(about, solutions[0])),
        ),
      );
    });
  }

  return {
    fields: [
      controls.map(({ name, leads, control }) => [field(name, control), leads && hint]),
      suggestions,
    ],
    isAsOffered: () =>
      controls.every(({ name, control }) => control.value.trim() === text(offered?.[name])),
    read() {
      const given = controls.filter(({ control }) => control.value.trim());
      return Object.fromEntries(
        given.map(({ name, type, control }) => [name, parse(type, control.value.trim())]),
      );
    },
  };
}

/**
 * @param {string} type
 * @param {string} text
 */
function parse(type, text) {
  if (type === "number") return Number(text);
  return ["category", "text"].includes(type)
    ? text
    : text.split("\n").filter((line) => line.trim());
}
