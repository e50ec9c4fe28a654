// Values, times and codes, in words.

const PRECISE = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 4 });
const WHOLE = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });

/**
 * @param {unknown} given
 * @returns {string}
 */
export function value(given) {
  if (given === null || given === undefined) return "–";
  if (typeof given === "number") return (Math.abs(given) < 1000 ? PRECISE : WHOLE).format(given);
  if (typeof given === "boolean") return given ? "yes" : "no";
  if (Array.isArray(given)) return given.map(value).join(", ");
  if (typeof given === "object") return pairs(given);
  return String(given);
}

/** @param {object | undefined} values */
export function pairs(values) {
  const all = Object.entries(values ?? {});
  return all.map(([name, given]) => `${name} ${value(given)}`).join(" · ");
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(100 * share)}%`.replace("-", "−");
}

/**
 * @param {number} count
 * @param {string} thing
 */
export function several(count, thing) {
  return `${value(count)} ${thing}${count === 1 ? "" : "s"}`;
}

/**
 * The time of day for today, and the date as well for any other.
 * @param {string | number | undefined} at
 */
export function time(at) {
  if (!at) return "–";
  const date = new Date(at);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString()
    : date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * `STATUS_INSUFFICIENT_DATA` as `insufficient data`.
 * @param {string} code
 */
export function word(code) {
  const name = code.replace(/^(CASE_STATE|[A-Z]+)_/, "");
  return name.toLowerCase().replaceAll("_", " ");
}

/** @param {unknown} error */
export function complaint(error) {
  const message = error instanceof Error ? error.message : String(error);
  return `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

/**
 * @param {Api["DescribeResponse"]} about
 * @param {Values | undefined} solution
 */
export function diagnosis(about, solution) {
  const given = solution?.[about.diagnosis];
  return typeof given === "number" ? `${about.diagnosis} ${value(given)}` : value(given);
}

/**
 * The rest of a solution. Text and steps speak for themselves, but a number needs its name.
 * @param {Api["DescribeResponse"]} about
 * @param {Values | undefined} solution
 */
export function remedy(about, solution) {
  const rest = about.solution.filter(
    ({ name }) => name !== about.diagnosis && solution?.[name] !== undefined,
  );
  const parts = rest.map(({ name, type }) => {
    const given = solution?.[name];
    if (Array.isArray(given)) return given.join(" → ");
    return type === "text" ? value(given) : `${name} ${value(given)}`;
  });
  return parts.join(" · ");
}

/** @type {Record<string, string>} */
const UNSOLVED = {
  STATUS_UNKNOWN: "No past case is like this",
  STATUS_AMBIGUOUS: "Similar cases disagree",
  STATUS_INSUFFICIENT_DATA: "Too few readings to compare",
  STATUS_WITHHELD: "A rule held the answer back",
};

/**
 * What a proposal says, in a few words. A guess is never worded as an answer.
 * @param {Api["DescribeResponse"]} about
 * @param {{ status: string, solution?: Values }} proposal
 */
export function headline(about, { status, solution }) {
  return UNSOLVED[status] ?? diagnosis(about, solution);
}

/** @param {Api["Reason"]} reason */
export function subject(reason) {
  return reason.description || reason.attribute;
}

/**
 * @param {unknown} given
 * @param {string} unit
 */
export function measure(given, unit) {
  return typeof given === "number" && unit ? `${value(given)}\u00a0${unit}` : value(given);
}

/** @type {Record<string, string>} */
export const VERBS = {
  VERDICT_CONFIRM: "confirmed",
  VERDICT_CORRECT: "corrected",
  VERDICT_REJECT: "rejected",
};
