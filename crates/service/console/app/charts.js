// Charts, drawn by Chart.js in the page's colours.

import { time, value } from "./format.js";

/** @typedef {import("chart.js").ChartConfiguration} Configuration */

/** Holds a chart for as long as it is on the page. */
class Figure extends HTMLElement {
  /** @type {Configuration | undefined} */
  configuration;
  /** @type {import("chart.js").Chart | undefined} */
  #chart;

  connectedCallback() {
    if (!this.configuration) return;
    Chart.defaults.color = colour("quiet");
    Chart.defaults.borderColor = colour("line");
    Chart.defaults.font.family = getComputedStyle(this).fontFamily;
    Chart.defaults.animation = false;
    Chart.defaults.maintainAspectRatio = false;
    const canvas = document.createElement("canvas");
    this.replaceChildren(canvas);
    this.#chart = new Chart(canvas, this.configuration);
  }

  disconnectedCallback() {
    this.#chart?.destroy();
  }
}
customElements.define("chart-figure", Figure);

/**
 * @param {string} label what it shows, for a screen reader
 * @param {"small" | "medium" | "large"} size
 * @param {Configuration} configuration
 */
export function chart(label, size, configuration) {
  return Object.assign(new Figure(), {
    configuration,
    className: size,
    role: "img",
    ariaLabel: label,
  });
}

/** @param {string} name of a property in `base.css` */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * One reading over time, with the event marked.
 * @param {string} name
 * @param {{ at: string | undefined, y: number | null, marked: boolean }[]} points
 */
export function trend(name, points) {
  const accent = colour("accent");
  return chart(`${name} over time`, "small", {
    type: "line",
    data: {
      labels: points.map(({ at }) => time(at)),
      datasets: [
        {
          data: points.map(({ y }) => y),
          borderColor: accent,
          borderWidth: 1.5,
          pointRadius: points.map(({ marked }) => (marked ? 5 : 0)),
          pointBackgroundColor: colour("unknown"),
          pointBorderWidth: 0,
        },
      ],
    },
    options: {
      layout: { padding: { right: 8 } },
      interaction: { mode: "index", intersect: false },
      plugins: { legend: { display: false }, tooltip: { displayColors: false } },
      scales: {
        x: {
          grid: { display: false },
          ticks: { maxTicksLimit: 2, maxRotation: 0, align: "start" },
        },
        y: { border: { display: false }, ticks: { maxTicksLimit: 5, callback: value } },
      },
    },
  });
}
