// What maintenance has done, and what it would do now.

import { call, may } from "./api.js";
import { attempt, changed, dialog, toast, whenChanged } from "./dialogs.js";
import { h } from "./dom.js";
import { several, time, value } from "./format.js";
import { standing } from "./pages/case.js";
import { panel } from "./panel.js";
import { button, card, caseLink, empty, row, table } from "./widgets.js";

const [MOST_PASSES, MOST_MOVES] = [10, 8];

/**
 * @param {Api["DescribeResponse"]} about
 * @param {AbortSignal} signal
 */
export function maintenance(about, signal) {
  const past = panel(async () => {
    const { passes } = await call("list-passes", {});
    if (!passes.length) return empty("No pass has run yet");
    const rows = passes
      .slice(0, MOST_PASSES)
      .map((pass) =>
        row(
          time(pass.at),
          ...[pass.archived, pass.quarantined, pass.restored, pass.active_after].map(value),
        ),
      );
    return table(["When", "Archived", "Quarantined", "Restored", "Left active"], rows);
  });
  whenChanged(signal, past);
  const ask =
    may(about, "admin") &&
    h(
      "div",
      "actions",
      button("Preview a pass…", () => attempt(() => preview(signal))),
    );
  return card(
    "Maintenance",
    "A pass archives redundant cases and quarantines doubtful ones. It deletes nothing.",
    past,
    ask,
  );
}

/** @param {AbortSignal} signal */
async function preview(signal) {
  const plan = await call("maintain", { dry_run: true, listed: MOST_MOVES });
  if (signal.aborted) return;
  const suspects = plan.noise + plan.stale + plan.misleading;
  const title = "A pass now";
  if (!plan.moves.length) return dialog(title, h("p", "", "It would change nothing."));

  const submit = async () => {
    const done = await call("maintain", {});
    toast(`The pass left ${several(done.active_after, "case")} active.`);
    changed();
  };
  const moves = plan.moves.map((move) =>
    h("li", "", caseLink(move.case_id), ": ", standing(move) || "It returns."),
  );
  const content = [
    h(
      "p",
      "",
      `It would archive ${value(plan.archived)}, quarantine ${value(suspects)} and restore ${value(plan.restored)}, leaving ${value(plan.active_after)} of ${several(plan.active_before, "case")}.`,
    ),
    plan.effect && effect(plan.effect),
    h("h3", "", "For example"),
    h("ul", "quiet", moves),
  ];
  return dialog(title, content, { label: "Run it", submit });
}

/** @param {Api["Effect"]} measured */
function effect({ held_out, before, after }) {
  const share = (/** @type {number} */ given) => `${(100 * given).toFixed(1)}%`;
  const both = (
    /** @type {string} */ name,
    /** @type {(quality: Api["Quality"]) => string} */ say,
  ) => row(name, say(before), say(after));
  return table(
    [`On ${several(held_out, "held-out case")}`, "Now", "After"],
    [
      before.macro_f1 === undefined
        ? both("Mean error", ({ error }) => value(error))
        : both("Right", ({ error }) => share(1 - error)),
      both("Solved", ({ solved }) => share(solved)),
      both("Unknown", ({ unknown }) => share(unknown)),
    ],
  );
}
