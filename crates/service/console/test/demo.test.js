import { after, test } from "node:test";

import { launch, open, press, see, start } from "./harness.js";

const browser = await launch();
after(() => browser.close());

test("the demo's new fault is an incident, and is taught by hand", async (t) => {
  const demo = start(t, ["demo"]);
  const url = await demo.says(/Console: (.+)/);
  await demo.says(/Your turn.*pump-2 +unknown/s);
  const page = await open(t, browser, `${url}#/live?asset=pump-2`);
  const incident = page
    .getByRole("region", { name: "Incidents" })
    .getByRole("row", { name: "open No past case" });
  await incident.getByRole("link").click();
  await page.getByRole("img", { name: "flow over time" }).waitFor();

  await press(page, "Say what it was…");
  await page.getByLabel("fault").fill("ran dry");
  await press(page, "Teach it");
  await see(page, "When it was issued, the answer was unknown");
  await see(page.getByRole("region", { name: "Answer" }), "ran dry");
  await demo.says(/pump-2 +ran dry/);
});
