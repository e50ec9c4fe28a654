// Times each page over a large case base: node test/scale.js [CASES]

import { PUMPS, launch, open, serve } from "./harness.js";

const count = Number(process.argv[2] ?? 1_000_000);
const rows = Array.from({ length: count }, (_, n) => {
  const [fault, x, y] = [n % 20, (n * 0.6180339887) % 1, (n * 0.7548776662) % 1];
  return `${10 * (fault % 5) + 6 * x},${10 * Math.floor(fault / 5) + 6 * y},fault ${fault},Remedy ${n % 100}`;
});
const history = ["temperature,vibration,fault,remedy", ...rows].join("\n");

const endings = [];
const run = { after: (ending) => endings.unshift(ending) };
const browser = await launch();
run.after(() => browser.close());
try {
  const service = await serve(run, { "precedent.toml": PUMPS, "history.csv": history });
  const { ref } = await service.solve("pump-1", 3, 3);
  const page = await open(run, browser, `${service.url}#/why`);
  for (const path of ["live", "review", `why/${ref}`, "cases", "health", "cases?search=nowhere"]) {
    const began = performance.now();
    await page.evaluate((hash) => {
      document.querySelector("main").replaceChildren();
      location.hash = hash;
    }, `#/${path}`);
    await page.waitForFunction(
      () => document.querySelector("h1") && !document.querySelector(".loading"),
    );
    if (await page.getByRole("alert").count()) throw new Error(`${path} failed`);
    console.log(`${path.split("/")[0]}\t${Math.round(performance.now() - began)} ms`);
  }
} finally {
  for (const ending of endings) await ending();
}
