// The dashboard with no cluster: runs on this machine.

import assert from "node:assert/strict";
import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { launch, MARKUP, Tab } from "./browser.js";
import { Desk, example, FEATURES, until } from "./desk.js";

let browser, desk;
before(async () => {
  browser = await launch();
});
beforeEach(() => {
  desk = new Desk();
});
afterEach(() => desk.clear());
after(() => browser?.close());

test("runs appear as they end, with their logs and errors", async () => {
  const { link, child } = await desk.ui();
  const tab = await Tab.open(browser, link);
  await tab.sees(".empty", "No jobs here yet");
  assert.deepEqual(await tab.texts("nav a"), ["Local runs"]);

  const echo = "submit --param case=echo -i";
  desk.mr(echo, desk.write("good", MARKUP), FEATURES, "--output", MARKUP);
  assert.equal(desk.try(echo, desk.write("bad", `boom ${MARKUP}`), FEATURES).status, 1);
  await tab.sees(".filters", "all2");
  assert.deepEqual(await tab.texts("td .badge"), ["failed", "succeeded"]);
  await tab.sees("tr", "succeeded", MARKUP);
  await tab.isSound("runs");

  await tab.follow("features");
  await tab.sees(".failure", `boom ${MARKUP}`, "bad, line 1");
  await tab.sees(".log", `boom ${MARKUP}`);
  await tab.isSound("failed-run");

  await tab.follow("Local runs");
  child.kill();
  await tab.sees("#trouble", "mr ui has stopped");
  await tab.page.close();
});

test("only the latest are kept, for their owner alone, and damage costs only that run", async () => {
  desk.write("in", "a\n");
  for (let run = 1; run <= 52; run++) desk.mr(`submit -i in -o out-${run}`, example("wordcount"));
  const folder = join(desk.home, "runs");
  const files = readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
  assert.equal(files.length, 50);
  for (const path of [folder, ...files]) assert.equal(statSync(path).mode & 0o077, 0);

  truncateSync(files.at(-1), 10);
  truncateSync(files.at(-2), statSync(files.at(-2)).size - 1);
  const tab = await Tab.open(browser, (await desk.ui()).link);
  await tab.sees(".filters", "all49");
  const outputs = await tab.texts(".path");
  assert.deepEqual([outputs[0], outputs.at(-1)], ["out-51", "out-3"]);
  await tab.follow("wordcount");
  await tab.sees("#trouble", "damaged");
  await tab.page.close();
});

test("a job succeeds even if its run cannot be kept", () => {
  desk.write("home/runs", "a file is in the way");
  assert.equal(desk.mr("submit -i", desk.write("in", "a\n"), example("wordcount")), "a\t1");
});

test("any of 100,000 tasks can be found on the timeline", async () => {
  desk.mr("submit -i", desk.write("in", "a\n"), example("counters"));
  const tab = await Tab.open(browser, (await desk.ui()).link);
  // A real run's answer, with its one map repeated: 50 nodes run 2,000 each, of 10 ms.
  await tab.page.route("**/api/run?*", async (route) => {
    const json = await (await route.fetch()).json();
    const of = {
      task: (row) => row + 1,
      node: (row) => 1 + (row % 50),
      start: (row) => 10 * Math.floor(row / 50),
      length: () => 10,
      fate: (row) => (row === 77_777 ? 2 : 1),
    };
    for (const [name, [first]] of Object.entries(json.attempts)) {
      json.attempts[name] = Array.from({ length: 100_000 }, (_, row) => of[name]?.(row) ?? first);
    }
    json.record.seconds = 20;
    await route.fulfill({ json });
  });
  await tab.follow("counters");
  await tab.sees(".legend", "100,000 attempts");
  assert(await tab.paints("--failed"), "one failure shows among them");
  assert((await tab.page.locator("main *").count()) < 1000);
  await tab.isSound("large");

  const canvas = tab.page.locator("canvas");
  await canvas.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await canvas.boundingBox();
  const [left, band] = [x + 64, (height - 24) / 50];
  const at = (share) => [left + share * (width - 64), y + 27.5 * band];
  const { mouse } = tab.page;
  await mouse.move(...at(15_455 / 20_000));
  await mouse.down();
  await mouse.move(...at(15_655 / 20_000));
  await mouse.up();
  assert.equal((await canvas.boundingBox()).y, y, "zooming moves nothing");
  let share = 0.3;
  await until("the pointer meets the failed task", async () => {
    share += 0.01;
    assert(share < 0.7);
    await mouse.move(...at(share));
    return /map 77778failed10 ms on node 28/.test((await tab.texts(".tooltip"))[0]);
  });
  await tab.page.getByRole("button", { name: "Show all" }).click();
  await tab.page.close();
});
