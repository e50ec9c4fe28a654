// Live: what the service is answering now.

import { call } from "../api.js";
import { address, h } from "../dom.js";
import {
  complaint,
  headline,
  measure,
  remedy,
  several,
  subject,
  time,
  value,
  word,
} from "../format.js";
import { follow, panel } from "../panel.js";
import {
  badge,
  card,
  choice,
  empty,
  heading,
  meter,
  row,
  rowLink,
  searchBox,
  table,
} from "../widgets.js";

/** @type {Api["Status"][]} */
const STATUSES = [
  "STATUS_SOLVED",
  "STATUS_AMBIGUOUS",
  "STATUS_UNKNOWN",
  "STATUS_WITHHELD",
  "STATUS_INSUFFICIENT_DATA",
];
const [MOST_TILES, MOST_INCIDENTS, MOST_ROWS] = [12, 6, 50];

/** @param {Visit} visit */
export function live({ about, query, signal }) {
  const asset = searchBox("Asset", query.get("asset"));
  /** @type {[string, string][]} */
  const options = STATUSES.map((code) => [code, word(code)]);
  const status = choice("Status", [["", "every status"], ...options], query.get("status"));

  const load = async () => {
    const statuses = STATUSES.filter((code) => code === status.value);
    const [{ proposals, skipped }, listed] = await Promise.all([
      call("list-proposals", { asset: asset.value, statuses, limit: MOST_ROWS }),
      // They come from Kafka, and the proposals need not wait for that.
      call("list-incidents", { limit: 1000 }).catch((error) => ({
        enabled: false,
        incidents: [],
        error,
      })),
    ]);
    const wanted = (/** @type {Api["Incident"]} */ incident) =>
      incident.asset.toLowerCase().includes(asset.value.trim().toLowerCase()) &&
      ["", incident.status].includes(status.value);
    const sampled =
      skipped > 0 && `A sample: ${several(skipped, "proposal")} came too fast to be listed.`;
    return [
      !status.value && tiles(about, proposals, listed.incidents),
      "error" in listed && card("Incidents", complaint(listed.error)),
      listed.enabled && incidents(about, listed.incidents.filter(wanted)),
      card(
        "Proposals",
        sampled,
        proposals.length ? feed(about, proposals) : nothing(Boolean(asset.value || status.value)),
      ),
    ];
  };
  const shown = panel(load, { every: 2000, signal });
  follow({ asset, status }, shown);
  return [heading("Live", "What the service is answering now.", asset, status), shown];
}

/** @param {boolean} filtered */
function nothing(filtered) {
  return filtered
    ? empty("No recent proposal matches", "Try another asset or status.")
    : empty(
        "No events since the service started",
        "Proposals appear here as events arrive from Kafka or the API. To try some: ",
        h("code", "", "precedent solve events.csv"),
      );
}

/**
 * Each asset's latest answer.
 * @param {Api["DescribeResponse"]} about
 * @param {Api["RecentProposal"][]} recent
 * @param {Api["Incident"][]} known
 */
function tiles(about, recent, known) {
  const latest = new Map(recent.toReversed().map(({ proposal }) => [proposal.asset, proposal]));
  latest.delete("");
  // More than this would come and go too quickly to be read.
  if (!latest.size || latest.size > MOST_TILES) return null;
  const all = [...latest.values()].sort((a, b) =>
    a.asset.localeCompare(b.asset, undefined, { numeric: true }),
  );
  const troubled = new Set(known.filter(({ open }) => open).map(({ asset }) => asset));
  const tone = (/** @type {Api["Proposal"]} */ { asset, solution, status }) =>
    solution && troubled.has(asset) ? "open" : word(status);
  const tile = (/** @type {Api["Proposal"]} */ proposal) =>
    h(
      "li",
      { class: "card tile", "data-tone": tone(proposal) },
      rowLink(address("why", proposal.ref), proposal.asset, `asset ${proposal.asset}`),
      h("strong", "", proposal.solution ? headline(about, proposal) : word(proposal.status)),
      h(
        "span",
        "quiet",
        proposal.solution ? remedy(about, proposal.solution) : headline(about, proposal),
      ),
    );
  return h("ul", { class: "tiles", "aria-label": "Assets" }, all.map(tile));
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["Incident"][]} all
 */
function incidents(about, all) {
  const rows = all
    .slice(0, MOST_INCIDENTS)
    .map((incident) =>
      row(
        rowLink(address("why", incident.ref), incident.asset || "–", `incident ${incident.id}`),
        badge(incident.open ? "INCIDENT_OPEN" : "INCIDENT_CLOSED"),
        answer(about, incident),
        h("span", "quiet", `${several(incident.proposals, "event")} since ${time(incident.first)}`),
        h("span", "quiet", incident.reviewed ? "reported on" : "awaits a report"),
      ),
    );
  const more =
    all.length > rows.length &&
    `Open ones first; ${value(all.length - rows.length)} more are not shown.`;
  const content = table(["Asset", "State", "Answer", "Length", "Report"], rows, "stack");
  return card("Incidents", more, rows.length ? content : h("p", "quiet", "None to show."));
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Api["RecentProposal"][]} recent
 */
function feed(about, recent) {
  const rows = recent.map(({ proposal, issued }) => {
    const [reason] = proposal.solution ? proposal.reasons : [];
    return row(
      rowLink(address("why", proposal.ref), proposal.asset || "no asset"),
      badge(proposal.status),
      answer(about, proposal),
      reason && h("span", "quiet", `${subject(reason)} ${measure(reason.value, reason.unit)}`),
      proposal.solution && meter(proposal.confidence),
      h("span", "quiet tight", time(proposal.time ?? issued)),
    );
  });
  return table(["Asset", "Status", "Answer", "Main reason", "Confidence", "Time"], rows, "stack");
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {{ status: string, solution?: Values }} proposal
 */
function answer(about, proposal) {
  const rest = h("span", "quiet", remedy(about, proposal.solution));
  return h(
    "div",
    "solution",
    h(proposal.solution ? "strong" : "span", "", headline(about, proposal)),
    rest,
  );
}
