// A working folder and an MR_HOME for a test, and the processes that it starts there.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** How long anything may take before it counts as hung. */
export const PATIENCE = 120_000;

export const project = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const example = (name) => project(`target/jobs/${name}.wasm`);
export const FEATURES = project("target/test-jobs/features.wasm");
const MR = process.env.MR ?? project("target/release/mr");

export class Desk {
  // In memory, since a sync on a busy disk can take so long that the leader changes.
  root = mkdtempSync("/dev/shm/mr-test-");
  home = join(this.root, "home");
  #children = [];

  /** `env` is added to the environment. */
  #options(env) {
    return { cwd: this.root, env: { ...process.env, MR_TOKEN: "", MR_HOME: this.home, ...env } };
  }

  /** Words that are separated by spaces, and then whole arguments. */
  try(words, ...rest) {
    const options = { ...this.#options(), encoding: "utf8", timeout: PATIENCE };
    return spawnSync(MR, [...words.split(" "), ...rest], options);
  }

  mr(words, ...rest) {
    const { status, stdout, stderr } = this.try(words, ...rest);
    assert.equal(status, 0, `mr ${words}: ${stderr}`);
    return stdout.trim();
  }

  write(name, content, options) {
    const path = join(this.root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, options);
    return path;
  }

  up(nodes, config) {
    this.mr(`cluster up --local ${nodes} --config`, this.write("node.toml", config));
    return this.nodes();
  }

  /** The leader last. */
  nodes() {
    const leads = (node) => Number(node.role === "leader");
    return JSON.parse(this.mr("cluster status --json")).nodes.sort((a, b) => leads(a) - leads(b));
  }

  async ui({ flags = ["--no-open"], env } = {}) {
    const stdio = ["ignore", "pipe", "ignore"];
    const child = spawn(MR, ["ui", ...flags], { ...this.#options(env), stdio });
    this.#children.push(child);
    for await (const link of createInterface(child.stdout)) return { link, child };
    assert.fail("mr ui printed no link");
  }

  clear() {
    for (const child of this.#children) child.kill();
    if (existsSync(join(this.home, "cluster"))) this.mr("cluster destroy --yes");
    rmSync(this.root, { recursive: true });
  }
}

export function tool(...names) {
  const folders = process.env.PATH.split(delimiter);
  const found = names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  assert(found, `this needs ${names[0]} on the PATH; docs/dashboard.md says where to get it`);
  return found;
}

/** Unlike `fetch`, it sends the headers that it is given and follows no redirect. */
export async function get(url, options = {}) {
  const [response] = await once(request(url, options).end(), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

export async function until(what, holds) {
  for (const deadline = Date.now() + PATIENCE; !(await holds()); await sleep(50)) {
    assert(Date.now() < deadline, `gave up waiting until ${what}`);
  }
}
