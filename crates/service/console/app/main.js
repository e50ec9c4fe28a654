// Choosing the page from the address.

import { account, signIn } from "./account.js";
import { Failure, call } from "./api.js";
import { whenChanged } from "./dialogs.js";
import { fill, h, part } from "./dom.js";
import { value } from "./format.js";
import { press } from "./keys.js";
import { oneCase } from "./pages/case.js";
import { cases } from "./pages/cases.js";
import { health } from "./pages/health.js";
import { live } from "./pages/live.js";
import { review } from "./pages/review.js";
import { why } from "./pages/why.js";
import { panel } from "./panel.js";
import { empty } from "./widgets.js";

/** @type {Record<string, (visit: Visit) => Child>} */
const PAGES = {
  live,
  review,
  why,
  cases: (visit) => (visit.subject ? oneCase(visit) : cases(visit)),
  health,
};
const COUNT_EVERY_MS = 5000;

let leaving = new AbortController();

function enter() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  document.querySelector("dialog")?.close();
  const [path, search] = location.hash.split("?");
  const [, name = "live", subject = ""] = path.split("/");
  for (const link of part("nav").querySelectorAll("a")) {
    link.ariaCurrent = link.hash.split("/")[1] === name ? "page" : null;
    if (link.ariaCurrent && name === "why" && subject) link.hash = path;
  }
  const shown = panel(async () => {
    const about = await describe();
    if (signal.aborted) return null;
    part("nav").hidden = !about;
    fill(part("#base"), about?.name);
    fill(part("#account"), about && account(about, enter));
    if (!about) return signIn(enter);
    document.title = `${name.charAt(0).toUpperCase()}${name.slice(1)} · ${about.name} · Precedent`;
    countReviews(signal);
    const visit = {
      about,
      subject: decodeURIComponent(subject),
      query: new URLSearchParams(search),
      signal,
    };
    return Object.hasOwn(PAGES, name)
      ? PAGES[name](visit)
      : empty("There is no such page", h("a", { href: "#/live" }, "Go to Live"));
  });
  fill(part("main"), shown);
  part("main").focus();
  scrollTo(0, 0);
}

/** Nothing, for someone who has yet to sign in. */
async function describe() {
  try {
    return await call("describe", {});
  } catch (error) {
    if (error instanceof Failure && error.code === "UNAUTHENTICATED") return undefined;
    throw error;
  }
}

/** @param {AbortSignal} signal */
function countReviews(signal) {
  const refresh = async () => {
    // The page itself says when the service is out of reach.
    const listed = await call("list-reviews", { limit: 1 }).catch(() => undefined);
    fill(part("#waiting"), listed?.doubtful ? value(listed.doubtful) : "");
  };
  const timer = setInterval(() => document.hidden || refresh(), COUNT_EVERY_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  whenChanged(signal, { refresh });
  refresh();
}

addEventListener("hashchange", enter);
addEventListener("signedout", enter);
addEventListener("keydown", press);
enter();
