// What several pages are made of.

import { h } from "./dom.js";
import { number } from "./format.js";

/** @import { Content } from "./dom.js" */

/** @type {Record<string, string>} */
const TONES = {
  running: "busy",
  succeeded: "good",
  live: "good",
  sound: "good",
  short: "warn",
  silent: "warn",
  leaving: "warn",
  failed: "bad",
  dead: "bad",
  missing: "bad",
  revoked: "bad",
};

/**
 * @param {string} page
 * @param {Record<string, string>} query
 */
export const address = (page, query) => `#${page}?${new URLSearchParams(query)}`;

/** @param {string} state */
export const badge = (state) => h(`span.badge.${TONES[state] ?? ""}`, {}, state);

/** @param {Content} text */
export const note = (text) => h("span.note", {}, text);

/**
 * @param {Content} title
 * @param {Content} subtitle
 */
export const heading = (title, subtitle) =>
  h("div", {}, h("h1", {}, title), h("p.note", {}, subtitle));

/**
 * @param {Content} title
 * @param {Content} aside
 * @param {Content[]} content
 */
export const card = (title, aside, ...content) =>
  h("section.card", {}, h("div.top", {}, h("h2", {}, title), note(aside)), ...content);

/**
 * @param {string} label
 * @param {Content} value
 * @param {Content} detail
 */
export const tile = (label, value, detail, tone = "") =>
  h(`div.card.tile.${tone}`, {}, h("h2", {}, label), h("strong", {}, value), note(detail));

/**
 * @param {number} part
 * @param {number} whole
 */
export const bar = (part, whole, tone = "") =>
  h(`div.bar.${tone}`, { "--filled": whole ? Math.min(1, part / whole) : 0 });

/** A bar that warns as it fills.
 * @param {string} label
 * @param {string} text
 * @param {number} used
 * @param {number} limit
 */
export function gauge(label, text, used, limit) {
  const tone = used > 0.95 * limit ? "bad" : used > 0.8 * limit ? "warn" : "";
  return h("div.gauge", {}, note(label), h("span", {}, text), bar(used, limit, tone));
}

/**
 * @param {string[]} headings One that starts with `>` is of a column of numbers.
 * @param {Content[][]} rows
 */
export function table(headings, rows) {
  const kinds = headings.map((text) => (text.startsWith(">") ? "figure" : ""));
  const head = headings.map((text, at) => h(`th.${kinds[at]}`, {}, text.replace(/^>/, "")));
  const body = rows.map((cells) =>
    h("tr", {}, ...cells.map((cell, at) => h(`td.${kinds[at]}`, {}, cell))),
  );
  const whole = h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
  return h("div.scroll", {}, whole);
}

/**
 * @param {string} text
 * @param {string} [command] What would change that.
 */
export const empty = (text, command) =>
  h("div.empty", {}, h("p", {}, text), command && h("code", {}, command));

/** Links to the pages before and after, if there is more than one.
 * @param {{ from: number, page: number, total: number }} position
 * @param {(from: string) => string} addressOf
 */
export function pager({ from, page, total }, addressOf) {
  const to = Math.min(total, from + page);
  return (
    (from > 0 || to < total) &&
    h(
      "div.pager",
      {},
      note(`${number(Math.min(to, from + 1))}–${number(to)} of ${number(total)}`),
      from > 0 && h("a", { href: addressOf(`${Math.max(0, from - page)}`) }, "Previous"),
      to < total && h("a", { href: addressOf(`${to}`) }, "Next"),
    )
  );
}
