import assert from "node:assert/strict";
import { after, test } from "node:test";

import { PUMPS, history, launch, open, press, see, serve } from "./harness.js";

const browser = await launch();
after(() => browser.close());
const files = { "precedent.toml": PUMPS, "history.csv": history() };

test("markup shows as text on every page, and no page is wider than a phone", async (t) => {
  const service = await serve(t, files);
  const [asset, fault, remedy] = [
    "<img src=x onerror=alert(1)>",
    "<b>bold</b>",
    "<script>alert(2)</script>",
  ];
  const first = await service.solve(asset, 140, 30);
  const feedback = {
    id: "1",
    ref: first.ref,
    verdict: "VERDICT_CORRECT",
    solution: { fault, remedy },
  };
  const { receipt } = await service.call("submit-feedback", { feedback });
  const { ref } = await service.solve(asset, 140, 30);

  for (const [path, ...texts] of [
    ["live", asset, fault, remedy],
    ["review", asset, fault, remedy],
    [`why/${ref}`, asset, fault, remedy],
    ["cases", asset, fault, remedy, "history.csv"],
    [`cases/${receipt.case_id}`, asset, fault, remedy],
    ["health", fault, "vibration"],
  ]) {
    const page = await open(t, browser, `${service.url}#/${path}`, {
      viewport: { width: 390, height: 800 },
    });
    for (const text of texts) await see(page, text);
    await page.waitForFunction(() => !document.querySelector(".loading"));
    assert.equal(await page.locator("main :is(img, b, script)").count(), 0, path);
    await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
  }
});

test("a case is found, archived by a pass, restored, pinned and retracted", async (t) => {
  const service = await serve(t, files);
  const page = await open(t, browser, `${service.url}#/health`);
  await see(page, "No pass has run yet");
  await press(page, "Preview a pass…");
  await see(page.getByRole("dialog"), "It would archive");
  assert.equal((await service.call("describe", {})).archived_cases, 0);
  await press(page, "Run it");
  await see(page.getByRole("region", { name: "Maintenance" }), "Left active");

  await page.goto(`${service.url}#/cases?state=CASE_STATE_ARCHIVED`);
  await page.getByRole("img", { name: "The cases by fault" }).waitFor();
  await page.getByRole("searchbox").fill("no such thing");
  await see(page, "No archived case matches");
  await page.getByRole("searchbox").fill("GREASE");
  await page.getByRole("row", { name: "wear" }).first().getByRole("link").click();
  await see(page, "which answers for it");
  await press(page, "Restore");
  await see(page, "anonymous restored it");
  await press(page, "Pin");
  await see(page, "anonymous pinned it");

  await page.getByRole("link", { name: "Cases", exact: true }).click();
  await press(page, "Retract…");
  await press(page, "Retract");
  await see(page, "There are no cases yet");
});

test("an empty service says what to do, and one that has gone says so", async (t) => {
  const service = await serve(t, { "precedent.toml": PUMPS });
  const page = await open(t, browser, service.url);
  for (const [path, text] of [
    ["review", "Nothing is in doubt"],
    ["why", "Choose a proposal"],
    ["why/nonsense", "The proposal is unknown or has expired"],
    ["cases", "Nothing to map yet"],
    ["cases/7", "No case has that id"],
    ["health", "Nothing to tell apart yet"],
    ["elsewhere", "There is no such page"],
    ["live", "No events since the service started"],
  ]) {
    await page.goto(`${service.url}#/${path}`);
    await see(page, text);
  }
  await service.kill();
  await see(page.getByRole("alert"), "The service does not answer");
});

test("a token signs in, and its role decides what is offered", async (t) => {
  const [reader, reporter] = ["read-0123456789abcdef", "report-0123456789abcdef"];
  const tokens = `[tokens]\nwall = { role = "read", secret = "${reader}" }\nshift = { role = "evaluate", secret = "${reporter}" }`;
  const service = await serve(t, { ...files, "precedent.toml": PUMPS + tokens });
  await service.solve("pump-1", 82.1, 7.1, reader);
  const page = await open(t, browser, `${service.url}#/review`);
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await press(page, "Sign in");
  };
  await signIn("wrong");
  await see(page, "The service does not know that token.");
  await signIn(reader);
  await see(page, "pump-1");
  assert.equal(await page.getByRole("article").getByRole("button").count(), 0);

  await press(page, "Sign out");
  await signIn(reporter);
  await press(page, "Confirm");
  await press(page, "Undo");
  await see(page, "Undone.");
});
