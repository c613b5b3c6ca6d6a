// The pages, on one cluster that loses a node in the end.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launch, MARKUP, Tab } from "./browser.js";
import { Desk, example, FEATURES, until } from "./desk.js";

const desk = new Desk();
const module = join(desk.root, `${MARKUP}.wasm`);
let browser, tab;

before(async () => {
  desk.up(3, `dead-after = "4s"\nslots = 2\nrack = ${JSON.stringify(MARKUP)}`);
  copyFileSync(FEATURES, module);
  browser = await launch();
  tab = await Tab.open(browser, (await desk.ui()).link);
});

after(async () => {
  await browser?.close();
  desk.clear();
});

/** Submits a job that logs and counts these lines. */
function echo(folder, lines, flags = "") {
  desk.mr("fs put", desk.write(`${folder}/${MARKUP}`, lines.join("\n")), `mr:/${folder}/`);
  const words = `submit --detach --param case=echo -i mr:/${folder} -o mr:/out/${folder}${flags}`;
  return desk.mr(words, module);
}

test("a running job is followed to its end", async () => {
  await tab.sees(".empty", "No jobs here yet");
  const id = echo("running", [MARKUP, "spin"], " --split-size 8");
  await tab.sees("tr", MARKUP, "running");
  await tab.sees(".node", "1 of 2 slots");
  await tab.isSound("cluster");

  await tab.follow(MARKUP);
  await tab.sees("h1", MARKUP, "running");
  await tab.sees(".step.running", "map", "1/2");
  await tab.sees(".log", MARKUP, "spin");
  const time = async () => (await tab.texts(".tile strong"))[0];
  const first = await time();
  await until("its time moves on", async () => (await time()) !== first);
  const log = async () => (await tab.texts(".log"))[0];
  await until("each line is shown once", async () => (await log()) === desk.mr("job logs", id));
  await tab.isSound("running");

  desk.mr("job cancel", id);
  await tab.sees("h1", "cancelled");
  await tab.sees(".legend", "stopped");
  assert(await tab.paints("--stopped"));
});

test("a failed job shows why, and where", async () => {
  await tab.go(`job?id=${echo("failing", ["fine", `boom ${MARKUP}`])}`);
  await tab.sees("h1", MARKUP, "failed");
  await tab.sees(".failure h2", `boom ${MARKUP}`);
  await tab.sees(".failure dd", `mr:/failing/${MARKUP}, line 2`);
  await tab.sees(".step.failing");
  assert(await tab.paints("--failed"));
  await tab.isSound("failed");

  await tab.page.getByRole("searchbox").fill("FINE");
  assert.match((await tab.texts(".log"))[0], /^fine(\nfine)*$/);
});

test("a job that succeeded shows its counters and keys, and leads to its output", async () => {
  await tab.go(`job?id=${echo("good", [MARKUP, MARKUP, MARKUP, "other"])}`);
  await tab.sees("h1", "succeeded");
  await tab.sees(".card:has-text('Counters') tr", `${MARKUP}3`);
  await tab.sees(".card:has-text('Heaviest keys') tr", `${MARKUP}3`);
  await tab.sees("tr", "map.input.records4");
  await tab.sees(".tile", "Locality", "100%");
  await tab.sees(".tile", "Output", "2 rows");
  await tab.isSound("succeeded");
  await tab.follow("mr:/out/good");
  await tab.sees("tr", "_SUCCESS");

  await tab.follow("Jobs");
  await tab.sees(".filters", "all3");
  await tab.isSound("jobs");
  await tab.follow("failed 1");
  await tab.sees(".filters [aria-current=true]", "failed");
  assert.deepEqual(await tab.texts("td .badge"), ["failed"]);
});

test("steps are joined to those that they read", async () => {
  desk.write("links", "a<->b,c\nb<->c\nc<->a\n");
  const words = "submit --detach -i links -o mr:/ranks --param iterations=2";
  const id = desk.mr(words, example("pagerank"));
  await tab.go(`job?id=${id}`);
  await tab.sees("h1", "succeeded");
  const { stages } = JSON.parse(desk.mr("job status --json", id));
  const edges = new Set(stages.flatMap(({ step, after }) => after.map((on) => `${on}>${step}`)));
  assert(edges.size > 1);
  assert.equal((await tab.texts(".graph path")).length, edges.size);
  assert.equal((await tab.texts(".step")).length, new Set(stages.map(({ step }) => step)).size);
  await tab.isSound("steps");
});

test("files show where their blocks are, a page at a time", async () => {
  const name = `${MARKUP}#?%41+`;
  const lines = Array.from({ length: 120 }, (_, line) => `${line}\n`.padStart(100));
  desk.mr("fs put --block-size 100 --replicas 1", desk.write("x", lines.join("")), `mr:/${name}/x`);
  await tab.follow("Files");
  await tab.page.locator("a.folder", { hasText: name }).click();
  await tab.sees("h1", name);
  await tab.sees("tr", "sound", "11.7 KiB", "120");
  await tab.isSound("folder");

  await tab.follow("x");
  await tab.sees(".pager", "1–100 of 120");
  await tab.follow("Next");
  await tab.sees(".pager", "101–120 of 120");
  const { entries } = JSON.parse(desk.mr("fs fsck --quick --blocks --json", `mr:/${name}/x`));
  const places = entries[0].blocks.slice(100).flatMap((block) => block.nodes.map(String));
  assert.deepEqual(await tab.texts(".chip"), places);
  await tab.isSound("file");

  await tab.go(`files?${new URLSearchParams({ path: `mr:/gone/${MARKUP}` })}`);
  await tab.sees("#trouble", MARKUP);
  await tab.isSound("trouble");
});

test("a tenant sees only what is its own, until it is revoked", async () => {
  const MR_TOKEN = desk.mr("tenant add ada --storage 1GiB");
  await tab.follow("Tenants");
  await tab.sees(".card", "ada", "0 B of 1.0 GiB");
  await tab.sees(".card", "admin", "no limit");
  await tab.isSound("tenants");

  const ada = await Tab.open(browser, (await desk.ui({ env: { MR_TOKEN } })).link);
  await ada.sees(".empty", "No jobs here yet");
  assert.deepEqual(await ada.texts("nav a"), ["Jobs", "Files", "Quotas", "Local runs"]);
  await ada.follow("Quotas");
  await ada.sees(".card", "ada");
  assert.deepEqual(await ada.texts(".card h2"), ["ada"]);
  const [{ id }] = JSON.parse(desk.mr("job ls --json")).jobs;
  for (const [address, refusal] of [
    ["cluster", "only the cluster's admin"],
    [`job?id=${id}`, "there is no job"],
    ["files?path=mr:/good", "mr:/good"],
  ]) {
    await ada.go(address);
    await ada.sees("#trouble", refusal);
    assert.doesNotMatch((await ada.texts("main"))[0], /img|Node/);
  }
  await ada.go("jobs");
  await ada.sees(".empty");
  desk.mr("tenant revoke ada");
  await ada.sees("#trouble", "revoked");
  await ada.page.close();
});

test("a dead node shows, with the blocks that it took along, even if it led", async () => {
  await tab.follow("Cluster");
  await tab.sees(".tile", "Nodes", "3 of 3");
  const leader = desk.nodes().at(-1);
  let files = 0;
  await until("the leader has the only copy of a file", () => {
    files += 1;
    desk.mr("fs put --replicas 1", desk.write("lone", `lone ${files}`), `mr:/lone/${files}`);
    const { entries } = JSON.parse(desk.mr(`fs fsck --quick --blocks --json mr:/lone/${files}`));
    return entries[0].blocks[0].nodes.includes(leader.id);
  });
  process.kill(leader.pid, "SIGKILL");
  await tab.sees(".node.dead", `Node ${leader.id}`, MARKUP);
  await tab.sees(".tile", "Nodes", "2 of 3");
  await tab.sees(".tile", "Storage", "missing");
  await tab.isSound("dead-node");

  await tab.go("files?path=mr:/lone");
  await tab.sees("tr", "missing");
  assert(!(await tab.texts(".chip")).includes(String(leader.id)));
});
