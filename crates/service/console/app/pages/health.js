// Health: whether the answers can be trusted.

import { agreement, confusion, summary } from "../agreement.js";
import { call } from "../api.js";
import { whenChanged } from "../dialogs.js";
import { h } from "../dom.js";
import { percent, value } from "../format.js";
import { maintenance } from "../maintenance.js";
import { follow, panel } from "../panel.js";
import { card, choice, empty, facts, figures, heading, meter } from "../widgets.js";

const DAY_MS = 86_400_000;
const MOST_ATTRIBUTES = 12;

/** @param {Visit} visit */
export function health({ about, query, signal }) {
  /** @type {[string, string][]} */
  const spans = [
    ["", "all time"],
    ["90", "90 days"],
    ["30", "30 days"],
    ["7", "7 days"],
    ["1", "24 hours"],
  ];
  const days = choice("Period", spans, query.get("days"));
  const reports = panel(async () => {
    const since = days.value
      ? new Date(Date.now() - Number(days.value) * DAY_MS).toISOString()
      : undefined;
    const [found, now] = await Promise.all([
      call("get-agreement", { since }),
      call("describe", {}),
    ]);
    const aside = `${value(now.archived_cases)} archived, ${value(now.quarantined_cases)} in quarantine`;
    return [
      figures([...summary(found), ["Active cases", value(now.active_cases), aside]]),
      h("div", "columns", agreement(found), confusion(found)),
    ];
  });
  follow({ days }, reports);
  whenChanged(signal, reports);
  return [
    heading("Health", "How the answers have held up against what people found.", days),
    reports,
    h(
      "div",
      "columns",
      card(
        "What the model relies on",
        "Each reading's share of the distance between different diagnoses.",
        panel(reliance),
        h("p", "quiet", `Live model: ${about.model}.`),
      ),
      maintenance(about, signal),
    ),
  ];
}

async function reliance() {
  const { attributes } = await call("get-reliance", {});
  if (!attributes.length)
    return empty("Nothing to tell apart yet", "It takes cases with two different diagnoses.");
  const rest = attributes.splice(MOST_ATTRIBUTES);
  const bars = facts(
    attributes.map(({ attribute, share }) => [attribute, meter(share, attributes[0].share)]),
  );
  const others = rest.reduce((sum, { share }) => sum + share, 0);
  return [
    h("div", "bars", bars),
    rest.length > 0 && h("p", "quiet", `${value(rest.length)} more share ${percent(others)}.`),
  ];
}
