// The map of the cases, coloured by diagnosis.

import { call } from "./api.js";
import { chart, colour } from "./charts.js";
import { address, h } from "./dom.js";
import { value } from "./format.js";
import { empty } from "./widgets.js";

/** Paul Tol's "bright" and "vibrant" colours, which suit colour-blind readers. Shapes differ too. */
const COLOURS = [
  "#4477aa",
  "#ee6677",
  "#228833",
  "#ccbb44",
  "#66ccee",
  "#aa3377",
  "#ee7733",
  "#009988",
];
const SHAPES = /** @type {const} */ (["circle", "rect", "triangle", "rectRot"]);
/** From low numbers to high. */
const RAMP = ["#414487", "#2a788e", "#22a884", "#7ad151", "#e0c91f"];

/** @param {Api["DescribeResponse"]} about */
export async function map(about) {
  const { spots, cases } = await call("map-cases", {});
  if (!spots.length) return empty("Nothing to map yet");
  const numeric = typeof spots[0].diagnosis === "number";
  const groups = numeric ? bands(spots) : diagnoses(spots);
  const datasets = groups.map(([label, data], place) => ({
    label,
    data,
    backgroundColor: `${(numeric ? RAMP : COLOURS)[place] ?? colour("quiet")}c0`,
    pointStyle: SHAPES[numeric ? 0 : place % SHAPES.length],
    pointRadius: data.length < 10 ? 7 : 3.5,
    borderWidth: 0,
    order: data.length,
  }));
  const spot = (/** @type {{ datasetIndex: number }} */ at, /** @type {number} */ index) =>
    groups[at.datasetIndex][1][index];
  const figure = chart(`The cases by ${about.diagnosis}`, "large", {
    type: "scatter",
    data: { datasets },
    options: {
      layout: { padding: 8 },
      scales: { x: { display: false }, y: { display: false } },
      onClick: (_, [at]) => at && (location.hash = address("cases", spot(at, at.index).case_id)),
      elements: { point: { hitRadius: 6 } },
      interaction: { mode: "nearest" },
      plugins: {
        legend: {
          position: "bottom",
          labels: {
            usePointStyle: true,
            boxHeight: 8,
            sort: (a, b) => Number(a.datasetIndex) - Number(b.datasetIndex),
          },
        },
        tooltip: {
          callbacks: {
            label: (at) =>
              `case ${spot(at, at.dataIndex).case_id}: ${value(spot(at, at.dataIndex).diagnosis)}`,
          },
        },
      },
    },
  });
  const sampled = `${value(spots.length)} of ${value(cases)} cases${numeric ? "" : "; rare diagnoses have more than their share"}.`;
  return [figure, spots.length < cases && h("p", "quiet", sampled)];
}

/**
 * The commonest diagnoses, and the rest together.
 * @param {Api["Spot"][]} spots
 * @returns {[string, Api["Spot"][]][]}
 */
function diagnoses(spots) {
  /** @type {Map<string, Api["Spot"][]>} */
  const groups = new Map();
  for (const spot of spots) {
    const name = value(spot.diagnosis);
    if (!groups.get(name)?.push(spot)) groups.set(name, [spot]);
  }
  const all = [...groups].sort(([, a], [, b]) => b.length - a.length);
  const rest = all.splice(COLOURS.length);
  if (rest.length) all.push([`${value(rest.length)} more`, rest.flatMap(([, group]) => group)]);
  return all;
}

/**
 * Equally many cases in each band of a number.
 * @param {Api["Spot"][]} spots
 * @returns {[string, Api["Spot"][]][]}
 */
function bands(spots) {
  const sorted = spots.toSorted((a, b) => Number(a.diagnosis) - Number(b.diagnosis));
  const size = Math.ceil(sorted.length / RAMP.length);
  const all = RAMP.map((_, band) => sorted.slice(band * size, (band + 1) * size)).filter(
    (band) => band.length,
  );
  return all.map((band) => [
    `${value(band[0].diagnosis)} to ${value(band.at(-1)?.diagnosis)}`,
    band,
  ]);
}
