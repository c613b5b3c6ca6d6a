// Every attempt by node and time, on a canvas. Dragging zooms in.

import { h, update } from "../dom.js";
import { count, duration, size } from "../format.js";
import { badge, card, note } from "../parts.js";
import { arrange, firstAt } from "./lanes.js";
import { SERIES } from "./model.js";

/** @import { Attempt, Stage } from "./model.js" */

/** Room for the nodes' names, and for the times. */
const [LEFT, BOTTOM] = [64, 24];
const LEGEND_STAGES = 8;
const TICKS = [1, 10, 100, 1000].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
TICKS.push(...[10, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400].map((s) => s * 1000));

export class Timeline {
  #canvas = /** @type {HTMLCanvasElement} */ (h("canvas", { role: "img" }));
  #tooltip = h("div.tooltip", { hidden: "" });
  #selection = h("div.selection", { hidden: "" });
  #legend = h("div.legend");
  #reset = h("button", { type: "button", hidden: "" }, "Show all");
  #layout = arrange([]);
  /** @type {Stage[]} */
  #stages = [];
  #length = 1;
  /** @type {[from: number, to: number] | undefined} */
  #zoom;
  /** Where a drag began.
   * @type {number | undefined} */
  #anchor;

  element = card(
    "Tasks by node",
    ["Drag to zoom", this.#reset],
    h("div.timeline", {}, this.#canvas, this.#selection, this.#tooltip),
    this.#legend,
  );

  constructor() {
    const canvas = this.#canvas;
    canvas.onpointerdown = (event) => {
      this.#anchor = this.#xOf(event);
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => this.#point(event);
    canvas.onpointerup = (event) => this.#release(this.#xOf(event));
    canvas.onpointercancel = () => this.#release(this.#anchor ?? 0);
    canvas.onpointerleave = () => this.#tooltip.toggleAttribute("hidden", true);
    this.#reset.onclick = () => this.#zoomTo(undefined);
    new ResizeObserver(() => this.#draw()).observe(canvas);
    // The theme has changed its colours.
    canvas.ontransitionend = () => this.#draw();
  }

  /**
   * @param {Attempt[]} attempts
   * @param {Stage[]} stages
   * @param {number} length Of the job so far.
   */
  show(attempts, stages, length) {
    this.#layout = arrange(attempts);
    this.#stages = stages;
    this.#length = stages.reduce((most, { end }) => Math.max(most, end), Math.max(1, length));
    this.element.hidden = !attempts.length;
    const [tasks, nodes] = [count(attempts.length, "attempt"), this.#layout.bands.length];
    this.#canvas.ariaLabel = `${tasks} on ${count(nodes, "node")}`;
    this.#canvas.style.height = `${this.#layout.height + BOTTOM}px`;

    /** @type {(label: string, color: string) => HTMLElement} */
    const key = (label, color) => h("span.key", { "--color": color }, label);
    const named = stages.length <= LEGEND_STAGES ? stages : [];
    const fates = ["failed", "stopped"].filter((fate) => attempts.some((a) => a.fate === fate));
    update(
      this.#legend,
      named.map((stage) => key(stage.label, stage.color)),
      fates.map((fate) => key(fate, `var(--${fate})`)),
      note(tasks),
    );
    this.#draw();
  }

  get #view() {
    const [from, to] = this.#zoom ?? [0, this.#length];
    return { from, to, scale: Math.max(1, this.#canvas.clientWidth - LEFT) / (to - from) };
  }

  /** @param {PointerEvent} event */
  #xOf(event) {
    return Math.max(LEFT, Math.min(this.#canvas.clientWidth, event.offsetX));
  }

  /** @param {number} x */
  #timeAt(x) {
    return this.#view.from + (x - LEFT) / this.#view.scale;
  }

  /** @param {[number, number] | undefined} zoom */
  #zoomTo(zoom) {
    this.#zoom = zoom;
    this.#reset.hidden = !zoom;
    this.#draw();
  }

  /** @param {number} x */
  #release(x) {
    const [left, right] = [this.#anchor ?? x, x].sort((a, b) => a - b);
    this.#anchor = undefined;
    this.#selection.hidden = true;
    if (right - left < 4) return;
    this.#zoomTo([Math.floor(this.#timeAt(left)), Math.ceil(this.#timeAt(right))]);
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const [x, y] = [this.#xOf(event), event.offsetY];
    const attempt = this.#anchor === undefined && this.#attemptAt(x, y);
    this.#tooltip.hidden = !attempt;
    if (this.#anchor !== undefined) {
      this.#selection.hidden = false;
      this.#selection.style.left = `${Math.min(x, this.#anchor)}px`;
      this.#selection.style.width = `${Math.abs(x - this.#anchor)}px`;
    } else if (attempt) {
      update(this.#tooltip, describe(attempt, this.#stages[attempt.stage]));
      const left = Math.min(x + 12, this.#canvas.clientWidth - this.#tooltip.offsetWidth);
      this.#tooltip.style.translate = `${left}px ${y + 16}px`;
    }
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #attemptAt(x, y) {
    const { lanes, laneHeight } = this.#layout;
    const lane = lanes.find(({ top }) => top <= y && y < top + laneHeight);
    const attempt = lane?.attempts[firstAt(lane, this.#timeAt(x - 1))];
    return attempt && attempt.start <= this.#timeAt(x + 1) ? attempt : undefined;
  }

  #draw() {
    const canvas = this.#canvas;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(canvas);
    const color = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    this.#drawGrid(pen, color);
    this.#drawAttempts(pen, color);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {(name: string) => string} color
   */
  #drawGrid(pen, color) {
    const [{ from, to, scale }, { bands, height }] = [this.#view, this.#layout];
    const width = this.#canvas.clientWidth;
    const tick = TICKS.find((time) => time * scale > 90) ?? to - from;
    pen.textBaseline = "middle";
    for (const band of bands) {
      pen.fillStyle = color("line");
      pen.fillRect(0, band.top + band.height, width, 1);
      pen.fillStyle = color("faint");
      pen.fillText(`node ${band.node}`, 0, band.top + band.height / 2);
    }
    for (let time = Math.ceil(from / tick) * tick; time < to; time += tick) {
      const x = Math.round(LEFT + (time - from) * scale);
      // `duration` would round neighbouring ticks to the same text.
      const isFine = (tick < 1000 && time >= 1000) || (tick < 60_000 && time >= 3_600_000);
      const label = isFine ? `${time / 1000} s` : time ? duration(time) : "0";
      pen.fillStyle = color("line");
      pen.fillRect(x, 0, 1, height + BOTTOM - 4);
      pen.fillStyle = color("faint");
      if (x + 5 + pen.measureText(label).width < width) pen.fillText(label, x + 5, height + 14);
    }
  }

  /** Paints no pixel of a lane twice, except to show a failure.
   * @param {CanvasRenderingContext2D} pen
   * @param {(name: string) => string} color
   */
  #drawAttempts(pen, color) {
    const [{ from, to, scale }, { lanes, laneHeight }] = [this.#view, this.#layout];
    const series = Array.from({ length: SERIES }, (_, index) => color(`series-${index}`));
    const height = laneHeight - Math.floor(laneHeight / 6);
    for (const lane of lanes) {
      let painted = LEFT;
      for (const attempt of lane.attempts.slice(firstAt(lane, from))) {
        if (attempt.start > to) break;
        const start = Math.max(LEFT, Math.floor(LEFT + (attempt.start - from) * scale));
        const right = Math.max(
          start + 1,
          Math.floor(LEFT + (Math.min(to, attempt.end) - from) * scale),
        );
        const left = attempt.fate === "failed" ? start : Math.max(start, painted);
        if (right <= left) continue;
        const hasEndedWell = attempt.fate === "succeeded" || attempt.fate === "running";
        pen.fillStyle = hasEndedWell ? series[attempt.stage % SERIES] : color(attempt.fate);
        pen.globalAlpha = attempt.fate === "running" ? 0.5 : 1;
        const width = Math.max(right - left, attempt.fate === "failed" ? 3 : 1);
        const isWide = width > 4;
        pen.beginPath();
        pen.roundRect(left, lane.top, width - Number(isWide), height, isWide ? 2 : 0);
        pen.fill();
        painted = left + width;
      }
    }
  }
}

/**
 * @param {Attempt} attempt
 * @param {Stage} stage
 */
function describe({ task, node, start, end, fate, isBackup, local, moved }, stage) {
  const where = `${duration(end - start)} on node ${node}, from ${duration(start)}`;
  return [
    h("div.top", {}, h("strong", {}, `${stage.label} ${task}`), badge(fate)),
    h("p", {}, where, isBackup && ", as a backup"),
    local + moved > 0 && h("p.note", {}, `${size(local)} read in place, ${size(moved)} moved`),
  ];
}
