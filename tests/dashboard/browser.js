// Headless Chromium, which can reach nothing but loopback.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { PATIENCE, project, tool } from "./desk.js";

const { chromium } = createRequire(project("target/dashboard-tools/"))("playwright-core");

/** It has no slash, so that it can name a file. */
export const MARKUP = `<img src=x onerror=alert(1)>"'&amp;<b>`;

export function launch() {
  return chromium.launch({
    executablePath: tool("chromium", "chromium-browser", "google-chrome"),
    args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/** A tab with a cookie jar of its own. */
export class Tab {
  #faults = [];

  static async open(browser, link) {
    const tab = new Tab();
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, locale: "en-GB" });
    tab.page = page;
    page.setDefaultTimeout(PATIENCE);
    await page.goto(link);
    await tab.sees("nav a");
    const { origin } = new URL(page.url());
    page.on("pageerror", (error) => tab.#faults.push(error.message));
    page.on("dialog", (dialog) => tab.#faults.push(`a dialog said ${dialog.message()}`));
    page.on("request", (sent) => sent.url().startsWith(origin) || tab.#faults.push(sent.url()));
    page.on("console", (message) => {
      const isRefusal = message.location().url.includes("/api/");
      if (message.type() === "error" && !isRefusal) tab.#faults.push(message.text());
    });
    // So that its start is watched too.
    await page.reload();
    return tab;
  }

  go(address) {
    return this.page.goto(`${this.page.url().split("#")[0]}#${address}`);
  }

  follow(name) {
    return this.page.getByRole("link", { name, exact: true }).first().click();
  }

  /** Waits until such an element has all of these texts. */
  sees(selector, ...texts) {
    const having = (found, hasText) => found.filter({ hasText });
    return texts.reduce(having, this.page.locator(selector)).first().waitFor();
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  /** Whether the timeline has a pixel of one of the theme's colours. */
  paints(name) {
    return this.page.locator("canvas").evaluate((canvas, name) => {
      const wanted = Number.parseInt(getComputedStyle(canvas).getPropertyValue(name).slice(1), 16);
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const pixels = new DataView(data.buffer);
      for (let at = 0; at < data.length; at += 4) {
        if (pixels.getUint32(at) === wanted * 256 + 255) return true;
      }
      return false;
    }, name);
  }

  /** Checks that no text became markup and nothing went wrong, and leaves pictures to look at. */
  async isSound(picture) {
    assert.equal(await this.page.locator("main img, main b, #trouble img").count(), 0);
    for (const colorScheme of ["dark", "light"]) {
      await this.page.emulateMedia({ colorScheme });
      const path = project(`target/screenshots/${picture}-${colorScheme}.png`);
      await this.page.screenshot({
        path,
        fullPage: true,
        animations: "disabled",
        caret: "initial",
      });
    }
    assert.deepEqual(this.#faults, []);
  }
}
