import assert from "node:assert/strict";
import { after, test } from "node:test";

import { PUMPS, history, launch, open, press, see, serve } from "./harness.js";

const browser = await launch();
after(() => browser.close());
const files = { "precedent.toml": PUMPS, "history.csv": history() };

test("a correction changes the next answer, and undo changes it back", async (t) => {
  const service = await serve(t, files);
  const ask = () => service.solve("pump-7", 140, 30);
  assert.equal((await ask()).status, "STATUS_UNKNOWN");
  const page = await open(t, browser, `${service.url}#/review`);
  const card = page.getByRole("article", { name: "pump-7" });
  await see(card, "No past case is like this");

  await press(card, "Say what it was…");
  await page.getByLabel("fault").fill("bent shaft");
  await see(page, "This will be a new diagnosis.");
  await page.getByRole("textbox", { name: "remedy" }).fill("Replace the shaft");
  await page.getByLabel("It worked").check();
  await press(page, "Teach it");
  await see(page, "pump-7: corrected to bent shaft.");
  await see(page, "Nothing is in doubt");

  assert.deepEqual((await ask()).solution, { fault: "bent shaft", remedy: "Replace the shaft" });
  await page.getByRole("link", { name: "Live" }).click();
  await see(page.getByRole("list", { name: "Assets" }), "Replace the shaft");

  await press(page, "Undo");
  await see(page, "Undone.");
  assert.equal((await ask()).status, "STATUS_UNKNOWN");
  await see(page.getByRole("list", { name: "Assets" }), "No past case is like this");
  await page.getByRole("link", { name: "Review" }).click();
  await see(card, "2 events");
});

test("the keys alone confirm, reject and undo, under the reviewer's name", async (t) => {
  const service = await serve(t, files);
  const { ref } = await service.solve("pump-1", 82.1, 7.1);
  const reports = async () => (await service.call("get-proposal", { ref })).reports;
  const page = await open(t, browser, service.url);
  await press(page, "Give your name");
  await page.getByLabel("Your name").fill("Åse");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Åse" }).waitFor();
  await page.keyboard.press("2");

  for (const [key, verb, verdict] of [
    ["c", "confirmed", "VERDICT_CONFIRM"],
    ["r", "rejected", "VERDICT_REJECT"],
  ]) {
    const card = page.getByRole("article", { name: "pump-1" });
    await card.waitFor();
    await page.keyboard.press("j");
    await page.keyboard.press(key);
    await see(page, `pump-1: ${verb} wear.`);
    await card.waitFor({ state: "detached" });
    assert.deepEqual(
      (await reports()).map((report) => [report.evaluator, report.verdict]),
      [["Åse", verdict]],
    );
    await page.keyboard.press("u");
    await see(page, "Undone.");
    assert.deepEqual(await reports(), []);
  }
});

test("a failed remedy disputes the next proposal, and Why tells of it", async (t) => {
  const service = await serve(t, files);
  const { ref } = await service.solve("pump-1", 82.1, 7.1);
  const page = await open(t, browser, `${service.url}#/why/${ref}`);
  await see(page.getByRole("region", { name: "What makes it similar" }), "82.1 °C");
  await press(page, "Correct…");
  await page.getByLabel("It failed").check();
  await page.getByLabel("Note").fill("The nipple was blocked");
  await press(page, "Teach it");
  await see(
    page.getByRole("region", { name: "Past failures" }),
    "on pump-1: The nipple was blocked",
  );

  await service.solve("pump-2", 82.1, 7.1);
  await page.getByRole("link", { name: "Review" }).click();
  await see(page.getByRole("article", { name: "pump-2" }), "disputed");
  await page.getByRole("link", { name: "Health" }).click();
  await see(page, "1 of 1; likely 21% to 100%");
});

test("a known diagnosis brings its remedy, and a report that fails keeps what was typed", async (t) => {
  const service = await serve(t, files);
  const { ref } = await service.solve("pump-1", 82.1, 7.1);
  const page = await open(t, browser, `${service.url}#/why/${ref}`);
  await press(page, "Correct…");
  await page.locator("datalist option").first().waitFor({ state: "attached" });
  await page.getByLabel("fault").fill("leak");
  await service.kill();
  await press(page, "Teach it");
  await see(page.getByRole("dialog"), "The service does not answer");
  assert.equal(await page.getByRole("textbox", { name: "remedy" }).inputValue(), "Reseal it");
});
