import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";

import { launch, open, press, see, serve } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const example = (name) => [
  name,
  readFileSync(new URL(`../../../../config/examples/pump/${name}`, import.meta.url), "utf8"),
];
const files = Object.fromEntries(["precedent.toml", "history.csv"].map(example));

test("Why shows the trace, and a plan is answered, revised and confirmed", async (t) => {
  const service = await serve(t, files);
  const problem = {
    vibration: 5.2,
    bearing_temperature: 55,
    suction_pressure: 0.3,
    leakage: 1,
    flow: 120,
  };
  const { proposal } = await service.call("solve", { event: { asset: "P-120", problem } });
  const page = await open(t, browser, `${service.url}#/why/${proposal.ref}`);
  await see(page.getByRole("region", { name: "How the solution was adapted" }), "speed_for_flow");

  const plan = page.getByRole("region", { name: "Plan" });
  const answer = async (choice) => {
    await plan.getByRole("group", { name: "Is the strainer clogged?" }).getByLabel(choice).check();
    await press(plan, "Answer");
  };
  await answer("yes");
  await see(plan, "Clean the strainer");
  await press(plan, "Change");
  await answer("no");
  await see(plan, "Raise the level in the suction tank");
  await press(plan, "Confirm");
  await see(page, "P-120: confirmed cavitation.");
  const { reports } = await service.call("get-proposal", { ref: proposal.ref });
  assert.equal(reports[0].solution.plan.at(-1), "Raise the level in the suction tank");
});
