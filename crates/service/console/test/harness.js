// A real service and a real Chromium. PRECEDENT and CHROMIUM name the programs.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const PROGRAM =
  process.env.PRECEDENT ?? join(import.meta.dirname, "../../../../target/debug/precedent");
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
/** Long enough for a slow, busy machine. Only a failing test waits it out. */
const PATIENCE_MS = 120_000;

export const PUMPS = `
name = "pumps"

[attributes]
temperature = { type = "number", unit = "°C" }
vibration = { type = "number" }

[solution]
fault = { type = "category" }
remedy = { type = "text" }

[reasoning]
similarity = "euclidean"
`;

/** 300 cases: normal around (52, 2), wear around (82, 7) and a leak around (52, 12). */
export function history() {
  const kinds = [
    [50, 1.5, "normal,Wait"],
    [80, 6.5, "wear,Grease it"],
    [50, 11.5, "leak,Reseal it"],
  ];
  const rows = kinds.flatMap(([x, y, solution]) =>
    Array.from(
      { length: 100 },
      (_, n) => `${x + Math.floor(n / 10) / 2},${y + (n % 10) / 8},${solution}`,
    ),
  );
  return ["temperature,vibration,fault,remedy", ...rows].join("\n");
}

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: FLAGS });
}

/** Runs the program in a folder with `files` until the test ends, after importing any history. */
export function start(test, args, files = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "precedent-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  if (files["history.csv"])
    execFileSync(PROGRAM, ["import", "history.csv"], { cwd, stdio: "pipe" });

  const env = {
    ...process.env,
    TMPDIR: cwd,
    PRECEDENT__LOG__FORMAT: "json",
    PRECEDENT__MAINTENANCE__RELEARN: "false",
  };
  const child = spawn(PROGRAM, [...args, "--listen-http", "127.0.0.1:0"], { cwd, env });
  const closed = once(child, "close");
  const kill = () => child.kill("SIGKILL") && closed;
  test.after(async () => {
    await kill();
    rmSync(cwd, { recursive: true });
  });

  let printed = "";
  for (const stream of [child.stdout, child.stderr]) {
    createInterface(stream).on("line", (line) => {
      printed += `${line}\n`;
      child.emit("printed");
    });
  }
  const says = async (pattern) => {
    const ended = closed.then(() => "ended");
    while (!pattern.test(printed))
      assert.notEqual(await Promise.race([once(child, "printed"), ended]), "ended", printed);
    return printed.match(pattern)[1];
  };
  return { says, kill };
}

export async function serve(test, files) {
  const { says, kill } = start(
    test,
    ["serve", "--no-maintenance", "--listen-grpc", "127.0.0.1:0"],
    files,
  );
  const url = `http://${await says(/"listening".*"http":"(.+?)"/)}/`;
  const call = async (method, request, token = "") => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const response = await fetch(`${url}v1/${method}`, {
      method: "POST",
      headers,
      body: JSON.stringify(request),
    });
    assert.equal(response.status, 200, await response.clone().text());
    return response.json();
  };
  const solve = async (asset, temperature, vibration, token) =>
    (await call("solve", { event: { asset, problem: { temperature, vibration } } }, token))
      .proposal;
  return { url, call, solve, kill };
}

/** A tab. The test fails if a script does, if the policy is broken, or if it reaches elsewhere. */
export async function open(test, browser, url, options) {
  const page = await browser.newPage({ locale: "en-GB", ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (message) =>
      /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    "request",
    (request) =>
      new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
  );
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function see(within, text) {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

export function press(within, name) {
  return within.getByRole("button", { name, exact: true }).click();
}
