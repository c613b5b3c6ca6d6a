// What a job's tasks have logged. It follows the end, unless the reader has scrolled away.

import { h, update } from "../dom.js";
import { count, number } from "../format.js";
import { card } from "../parts.js";

const SHOWN_LINES = 2000;

export class Log {
  #text = "";
  #lines = h("pre.log", { tabindex: 0 });
  #tally = h("span");
  #filter = /** @type {HTMLInputElement} */ (
    h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the log" })
  );

  element = card("Log", [this.#tally, this.#filter], this.#lines);

  constructor() {
    this.element.hidden = true;
    this.#filter.oninput = () => this.#show();
  }

  /** @param {string} more */
  append(more) {
    if (!more) return;
    this.#text += more;
    this.element.hidden = false;
    this.#show();
  }

  #show() {
    const [view, wanted] = [this.#lines, this.#filter.value.toLowerCase()];
    const all = this.#text.replace(/\n$/, "").split("\n");
    const lines = all.filter((line) => line.toLowerCase().includes(wanted));
    const isAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 8;
    const cut = lines.length > SHOWN_LINES && `The last ${number(SHOWN_LINES)} of `;
    update(this.#tally, cut, count(lines.length, "line"));
    update(view, lines.slice(-SHOWN_LINES).join("\n"));
    if (isAtEnd) view.scrollTop = view.scrollHeight;
  }
}
