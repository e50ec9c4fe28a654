// Cases: the whole case base, to search and to see on a map.

import { call, may } from "../api.js";
import { changed, dialog, toast, whenChanged } from "../dialogs.js";
import { address, h } from "../dom.js";
import { several, time, value, word } from "../format.js";
import { map } from "../map.js";
import { follow, panel } from "../panel.js";
import {
  badge,
  button,
  card,
  choice,
  empty,
  heading,
  row,
  rowLink,
  searchBox,
  solution,
  table,
} from "../widgets.js";

/** @type {Api["CaseState"][]} */
const STATES = [
  "CASE_STATE_ACTIVE",
  "CASE_STATE_ARCHIVED",
  "CASE_STATE_QUARANTINED",
  "CASE_STATE_SUPERSEDED",
  "CASE_STATE_RETRACTED",
];
const [PAGE, MOST_IMPORTS] = [12, 20];

/** @param {Visit} visit */
export function cases({ about, query, signal }) {
  const search = searchBox("Fault, asset or note", query.get("search"));
  const state = choice(
    "State",
    STATES.map((code) => [code, word(code)]),
    query.get("state"),
  );
  /** The token of each page up to the one that is shown. */
  let trail = [""];
  const turn = (/** @type {string[]} */ to) => {
    trail = to;
    return list.refresh();
  };
  const list = panel(async () => {
    const page = await call("list-cases", {
      search: search.value,
      state: STATES.find((code) => code === state.value),
      newest_first: true,
      page_size: PAGE,
      page_token: trail.at(-1),
    });
    if (!page.cases.length) return nothing(search.value, state.value);
    const newer = button("Newer", () => turn(trail.slice(0, -1)), { disabled: trail.length === 1 });
    const older = button("Older", () => turn([...trail, page.next_page_token]), {
      disabled: !page.next_page_token,
    });
    const rows = page.cases.map((each) => listed(about, each));
    return [
      table(["Case", "", "Solution", "Taught"], rows, "cases"),
      h("div", "actions end", newer, older),
    ];
  });
  follow({ search, state }, { refresh: () => turn([""]) });
  const [chart, sources] = [panel(() => map(about)), panel(() => imports(about))];
  whenChanged(signal, list, chart, sources);

  const counts = `${value(about.active_cases)} active, ${value(about.archived_cases)} archived and ${value(about.quarantined_cases)} in quarantine.`;
  const aside = [
    card("Map", "Similar cases lie close together. Tap one to open it.", chart),
    card("Imports", "", sources),
  ];
  return [
    heading("Cases", counts, search, state),
    h("div", "columns", card("Newest first", "", list), h("div", "panel", aside)),
  ];
}

/**
 * @param {string} search
 * @param {string} state
 */
function nothing(search, state) {
  if (search.trim())
    return empty(`No ${word(state)} case matches`, "Try fewer words, or another state.");
  if (state !== STATES[0]) return empty(`No case is ${word(state)}`);
  return empty(
    "There are no cases yet",
    "Report on a proposal, or run ",
    h("code", "", "precedent import history.csv"),
  );
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Case"]} shown
 */
function listed(about, shown) {
  const last = shown.lessons.at(-1);
  const taught = last && [
    h("span", "", last.source || last.evaluator),
    h("span", "quiet", time(last.at)),
  ];
  const name = h(
    "div",
    "solution",
    rowLink(address("cases", shown.id), shown.id),
    h("span", "quiet", shown.event.asset),
  );
  return row(name, marks(shown), solution(about, shown.solution), h("div", "solution", taught));
}

/** @param {Api["Case"]} shown */
export function marks({ pinned, rejected, failed, removal }) {
  const codes = [
    pinned && "MARK_PINNED",
    rejected && "MARK_REJECTED",
    failed > 0 && "MARK_FAILED",
    removal !== "REMOVAL_UNSPECIFIED" && removal,
  ];
  return h(
    "span",
    "marks",
    codes.map((code) => code && badge(code)),
  );
}

/** @param {Api["DescribeResponse"]} about */
async function imports(about) {
  const all = (await call("list-imports", {})).imports.toReversed();
  const item = (
    /** @type {Api["Import"]} */ { source, added, by, at, retraction, journal_position },
  ) => {
    const what = `${several(added, "row")} from ${source}`;
    const act = () =>
      retract(what, "Importing the file again brings them back.", { import: journal_position });
    const action = retraction
      ? badge("CASE_STATE_RETRACTED")
      : may(about, "admin") && button("Retract…", act);
    return h(
      "li",
      "",
      h("div", "solution", h("span", "", what), h("span", "quiet", `${by} · ${time(at)}`)),
      action,
    );
  };
  if (!all.length) return h("p", "quiet", "Nothing has been imported.");
  const earlier =
    all.length > MOST_IMPORTS &&
    h("p", "quiet", h("code", "", "precedent history"), " lists the earlier ones.");
  return [h("ul", "candidates", all.slice(0, MOST_IMPORTS).map(item)), earlier];
}

/**
 * @param {string} what
 * @param {string} wayBack
 * @param {Ask<"retract">} request
 */
export function retract(what, wayBack, request) {
  const submit = async () => {
    const { lessons } = await call("retract", request);
    toast(`Retracted ${several(lessons, "lesson")}.`);
    changed();
  };
  const warning = h(
    "p",
    "",
    `The service will answer as if it had never been taught ${what}. ${wayBack}`,
  );
  return dialog("Retract this?", warning, { label: "Retract", submit, danger: true });
}
