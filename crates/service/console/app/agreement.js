// What evaluators made of the proposals: over time, and diagnosis by diagnosis.

import { chart, colour } from "./charts.js";
import { h } from "./dom.js";
import { percent, several, value } from "./format.js";
import { card, empty, table } from "./widgets.js";

/** @typedef {Api["GetAgreementResponse"]} Found */

const [DAY_SECONDS, MOST_DIAGNOSES] = [86_400, 8];

/**
 * Wilson's 95% interval for a share.
 * @param {number} hits
 * @param {number} count
 */
function interval(hits, count) {
  const z = 1.96;
  const middle = (hits + z ** 2 / 2) / (count + z ** 2);
  const reach = (z / (count + z ** 2)) * Math.sqrt((hits * (count - hits)) / count + z ** 2 / 4);
  return [Math.max(middle - reach, 0), Math.min(middle + reach, 1)];
}

/**
 * @param {Found} found
 * @returns {[string, Child, Child][]}
 */
export function summary({ periods }) {
  const sum = (/** @type {"judged" | "agreed" | "unsolved"} */ key) =>
    periods.reduce((all, period) => all + period[key], 0);
  const [judged, agreed, unsolved] = [sum("judged"), sum("agreed"), sum("unsolved")];
  const likely = `${value(agreed)} of ${value(judged)}; likely ${interval(agreed, judged).map(percent).join(" to ")}`;
  return [
    [
      "Agreement",
      judged ? percent(agreed / judged) : "–",
      judged ? likely : "no solved proposal has a report",
    ],
    ["Reports", value(judged + unsolved), `${value(unsolved)} on proposals without a solution`],
  ];
}

/** @param {Found} found */
export function agreement({ periods, period_seconds }) {
  const title = "Agreement over time";
  if (!periods.length)
    return card(
      title,
      "",
      empty("No reports in this period", "Confirm or correct proposals in Review."),
    );

  // Periods without reports keep their place on the axis.
  const starts = new Map(periods.map((period) => [Date.parse(period.start), period]));
  const [first, step] = [Date.parse(periods[0].start), 1000 * period_seconds];
  const length = (Math.max(...starts.keys()) - first) / step + 1;
  const times = Array.from({ length }, (_, place) => first + place * step);
  const all = times.map((at) => starts.get(at));
  /** @type {Intl.DateTimeFormatOptions} */
  const style =
    period_seconds >= DAY_SECONDS
      ? { month: "short", day: "numeric", timeZone: "UTC" }
      : {
          weekday: period_seconds >= 3600 ? "short" : undefined,
          hour: "numeric",
          minute: "2-digit",
        };

  const numeric = periods.some((period) => period.mean_error !== undefined);
  const score = (/** @type {Api["AgreementPeriod"]} */ period) =>
    numeric ? period.mean_error : period.agreed / period.judged;
  const say = (/** @type {unknown} */ given) => (numeric ? value(given) : percent(Number(given)));
  const accent = colour("accent");
  const figure = chart(title, "medium", {
    type: "line",
    data: {
      labels: times.map((at) => new Date(at).toLocaleString(undefined, style)),
      datasets: [
        {
          label: numeric ? "mean error" : "agreement",
          data: all.map((period) => (period?.judged ? (score(period) ?? null) : null)),
          borderColor: accent,
          backgroundColor: accent,
          borderWidth: 2,
          spanGaps: true,
          clip: false,
        },
        {
          type: "bar",
          label: "reports on solved proposals",
          data: all.map((period) => period?.judged ?? 0),
          backgroundColor: `${colour("quiet")}40`,
          maxBarThickness: 32,
          yAxisID: "count",
        },
      ],
    },
    options: {
      interaction: { mode: "index", intersect: false },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12 } },
        tooltip: {
          callbacks: {
            label: ({ datasetIndex, raw }) =>
              datasetIndex ? several(Number(raw), "report") : raw === null ? "" : say(raw),
          },
        },
      },
      scales: {
        x: { grid: { display: false }, ticks: { maxTicksLimit: 6, maxRotation: 0 } },
        y: { min: 0, max: numeric ? undefined : 1, ticks: { maxTicksLimit: 6, callback: say } },
        count: {
          position: "right",
          grace: "100%",
          grid: { display: false },
          ticks: { precision: 0, maxTicksLimit: 5 },
        },
      },
    },
  });
  return card(
    title,
    "People report wrong answers more readily than right ones, so this may read low.",
    figure,
  );
}

/** @param {Found} found */
export function confusion({ confusion: cells }) {
  if (!cells.length) return null;
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const { proposed, reported, reports } of cells) {
    for (const name of [proposed, reported].filter(Boolean))
      weights.set(name, (weights.get(name) ?? 0) + reports);
  }
  const ranked = [...weights].sort(([, a], [, b]) => b - a).map(([name]) => name);
  const named = ranked.slice(0, MOST_DIAGNOSES);
  const labels = ranked.length > named.length ? [...named, "others"] : named;

  // The last row is for rejections, and the last column for proposals without a solution.
  const place = (/** @type {string} */ name) =>
    !name ? labels.length : named.includes(name) ? named.indexOf(name) : named.length;
  const counts = Array.from({ length: labels.length + 1 }, () => Array(labels.length + 1).fill(0));
  for (const { proposed, reported, reports } of cells)
    counts[place(reported)][place(proposed)] += reports;
  const most = Math.max(...counts.flat());
  const tone = (/** @type {number} */ found, /** @type {number} */ said) => {
    if (said === labels.length || (found === said && found === named.length)) return "neutral";
    return found === said ? "solved" : "error";
  };
  const rows = counts.map((line, found) => {
    const cell = (/** @type {number} */ count, /** @type {number} */ said) =>
      h(
        "td",
        { "data-tone": tone(found, said), "--share": Math.sqrt(count / most) },
        count > 0 && value(count),
      );
    return (
      line.some(Boolean) &&
      h("tr", "", h("th", { scope: "row" }, labels[found] ?? "rejected"), line.map(cell))
    );
  });
  return card(
    "Confusion",
    "Rows are what was found, and columns what was proposed.",
    table(
      ["", ...labels, "no answer"].map((name) => h("span", "", name)),
      rows,
      "matrix",
    ),
  );
}
