// Who may see the dashboard.

import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, Tab } from "./browser.js";
import { Desk, get, until } from "./desk.js";

const desk = new Desk();
after(() => desk.clear());

async function logIn() {
  const { link } = await desk.ui();
  const { status, headers } = await get(link);
  assert.equal(status, 303);
  const [cookie, ...rules] = headers["set-cookie"][0].split("; ");
  return { link, root: new URL(headers.location, link), cookie, rules };
}

const [own, other] = [await logIn(), await logIn()];
const at = (path, options) =>
  get(new URL(path, own.root), { headers: { cookie: own.cookie }, ...options });

test("the link is on loopback, and buys a cookie that no other path gets", () => {
  assert.match(own.link, /^http:\/\/127\.0\.0\.1:\d+\/\?secret=[0-9a-f]{32}$/);
  assert.deepEqual(own.rules, [`Path=${own.root.pathname}`, "HttpOnly", "SameSite=Lax"]);
  assert.notEqual(own.root.pathname, other.root.pathname);
});

test("nothing is served without that cookie", async () => {
  for (const path of ["", "main.js", "api/runs", "api/session"]) {
    assert.equal((await at(path)).status, 200);
    for (const cookie of ["", "mr=", own.cookie.slice(0, -1), other.cookie]) {
      assert.equal((await at(path, { headers: { cookie } })).status, 403);
    }
  }
  for (const query of ["", "?secret=", new URL(other.link).search]) {
    const { status, headers, body } = await get(new URL(`/${query}`, own.link));
    assert.deepEqual(
      [status, headers["set-cookie"], headers.location],
      [403, undefined, undefined],
    );
    assert.match(body, /open the link/);
  }
});

test("another Host is refused, even with the secret or the cookie", async () => {
  const as = (host) => ({ headers: { host, cookie: own.cookie } });
  assert.equal((await at("api/runs", as("localhost:1234"))).status, 200);
  assert.equal((await at("api/runs", as(`other.test:${own.root.port}`))).status, 403);
  assert.equal((await get(own.link, as("other.test"))).status, 403);
});

test("pages have a strict policy, and mistakes get plain answers", async () => {
  const policy = (await at("")).headers["content-security-policy"];
  assert.match(policy, /^default-src 'none'; script-src 'self';/);
  assert.doesNotMatch(policy, /unsafe|\*|http|data:/);
  assert.equal((await at("api/runs", { method: "POST" })).status, 405);
  assert.equal((await at("..%2fCargo.toml")).status, 404);
  assert.match((await at("api/jobs")).body, /not logged in/);
  assert.match((await at("api/run?id=../login")).body, /there is no run/);
});

test("a port that is taken is named", () => {
  const { status, stderr } = desk.try("ui --no-open --address", own.root.host);
  assert.equal(status, 1);
  assert(stderr.includes(`cannot listen on ${own.root.host}`), stderr);
});

test("the browser is opened with a private file, not with the secret", async (t) => {
  const script = `#!/bin/sh\nprintf %s "$*" > asked.part && mv asked.part asked\n`;
  const openers = ["xdg-open", "open"].map((name) =>
    desk.write(`bin/${name}`, script, { mode: 0o755 }),
  );
  await desk.ui({ flags: [], env: { PATH: `${dirname(openers[0])}:${process.env.PATH}` } });
  const asked = join(desk.root, "asked");
  await until("it opens the browser", () => existsSync(asked));
  const file = readFileSync(asked, "utf8");
  assert.equal(statSync(file).mode & 0o077, 0);

  const browser = await launch();
  t.after(() => browser.close());
  const tab = await Tab.open(browser, pathToFileURL(file).href);
  await tab.sees("h1", "Local runs");
  assert.doesNotMatch(tab.page.url(), /secret/);
});
