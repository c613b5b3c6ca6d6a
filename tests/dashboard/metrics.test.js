// /metrics and /health.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Desk, example, get, project, tool, until } from "./desk.js";

const desk = new Desk();
let nodes;
before(() => {
  nodes = desk.up(3, 'metrics = "127.0.0.1:0"\ndead-after = "4s"');
});
after(() => desk.clear());

const logOf = (node) => readFileSync(join(node.data_dir, "log"), "utf8");
const addressOf = (node) => logOf(node).match(/serving metrics address=(\S+)/)[1];
const ask = (node, path) => get(`http://${addressOf(node)}${path}`);

/** Each sample's value, by its name and labels. */
async function scrape(node) {
  const samples = (await ask(node, "/metrics")).body.matchAll(/^(mr_\S+) (\d+)$/gm);
  return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
}

test("promtool accepts every node's metrics, which count its work and name nothing", async () => {
  desk.mr("tenant add private-tenant");
  desk.mr("fs put", desk.write("in", "a b a\n"), "mr:/private-file");
  desk.mr("submit -i mr:/private-file -o mr:/private-output", example("wordcount"));
  const manual = readFileSync(project("docs/dashboard.md"), "utf8");
  for (const node of nodes) {
    const { body, headers } = await ask(node, "/metrics");
    const check = spawnSync(tool("promtool"), ["check", "metrics"], { input: body });
    assert.equal(check.status, 0, `${check.stdout}${check.stderr}`);
    assert.match(headers["content-type"], /^text\/plain; version=0\.0\.4/);
    assert.doesNotMatch(body, /private|wordcount/);
    for (const [, name] of body.matchAll(/^# TYPE (\S+)/gm))
      assert(manual.includes(`\`${name}\``), name);
    assert.equal((await ask(node, "/health")).status, 200);
    assert.equal((await ask(node, "/")).status, 404);
  }

  const all = await Promise.all(nodes.map(scrape));
  const each = (name) => all.map((samples) => samples[name]);
  const total = (name) => each(name).reduce((sum, value) => sum + value);
  assert.deepEqual(each("mr_node_leader"), [0, 0, 1]);
  assert.deepEqual(each('mr_cluster_nodes{state="live"}'), [undefined, undefined, 3]);
  assert.deepEqual(each('mr_node_jobs_total{state="succeeded"}'), [0, 0, 1]);
  assert.equal(total("mr_node_local_input_bytes_total"), 6);
  assert(total('mr_node_tasks_total{state="succeeded"}') >= 2);
});

test("they are off unless asked for, and a port that is taken is named", (t) => {
  const plain = new Desk();
  t.after(() => plain.clear());
  const [node] = plain.up(1, "");
  assert.match(logOf(node), /started/);
  assert.doesNotMatch(logOf(node), /metrics/);
  plain.mr("cluster down");

  const taken = addressOf(nodes[0]);
  const { status, stderr } = plain.try(`node --metrics ${taken} --data`, node.data_dir);
  assert.equal(status, 1);
  assert(stderr.includes(`cannot listen on ${taken}`), stderr);
});

test("a dead node is counted, and a node without a quorum is unhealthy", async () => {
  const [first, second, leader] = nodes;
  process.kill(first.pid, "SIGKILL");
  await until("it is dead", async () => (await scrape(leader))['mr_cluster_nodes{state="dead"}']);
  assert.equal((await ask(leader, "/health")).status, 200);

  process.kill(second.pid, "SIGKILL");
  await until("it is unhealthy", async () => (await ask(leader, "/health")).status === 503);
  const samples = await scrape(leader);
  assert.deepEqual([samples.mr_node_healthy, samples.mr_cluster_blocks], [0, undefined]);
});
