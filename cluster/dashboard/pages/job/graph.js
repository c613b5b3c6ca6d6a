// A job's steps from left to right, each joined to those whose output it reads.

import { h } from "../dom.js";
import { duration, number } from "../format.js";
import { bar, card, note } from "../parts.js";

/** @import { Stage } from "./model.js" */
/** @typedef {{ stages: Stage[], column: number, row: number, start: number, end: number }} Step */

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [204, 92, 36, 14];

/** @param {Stage[]} stages */
export function graph(stages) {
  const steps = place(stages);
  const all = [...steps.values()];
  const width = all.reduce((most, step) => Math.max(most, left(step) + WIDTH), 0);
  const height = all.reduce((most, step) => Math.max(most, top(step) + HEIGHT), 0);
  const edges = all.flatMap((step) => sources(step.stages, steps).map((from) => edge(from, step)));
  const sizes = { "--width": `${WIDTH}px`, "--height": `${HEIGHT}px` };
  const lines = h("svg", { width, height, "aria-hidden": "true" }, edges);
  return card("Steps", "", h("div.scroll", {}, h("div.graph", sizes, lines, all.map(box))));
}

/** @param {Stage[]} stages */
function place(stages) {
  /** @type {Map<number, Step>} */
  const steps = new Map();
  /** @type {number[]} */
  const filled = [];
  for (const [id, own] of Map.groupBy(stages, (stage) => stage.step)) {
    const [start, end] = [own[0].start, Math.max(...own.map((stage) => stage.end))];
    // A loop's later rounds may read only the job's input, and still belong further right.
    const earlier = own[0].after.length
      ? sources(own, steps)
      : [...steps.values()].filter((step) => step.end < start);
    const column = earlier.reduce((most, step) => Math.max(most, step.column + 1), 0);
    const row = filled[column] ?? 0;
    filled[column] = row + 1;
    steps.set(id, { stages: own, column, row, start, end });
  }
  return steps;
}

/**
 * @param {Stage[]} own
 * @param {Map<number, Step>} steps
 */
const sources = (own, steps) => own[0].after.flatMap((id) => steps.get(id) ?? []);

/** @param {Step} step */
const left = (step) => step.column * (WIDTH + GAP_X);

/** @param {Step} step */
const top = (step) => GAP_Y + step.row * (HEIGHT + GAP_Y);

/** One that skips columns runs in the gap above its source's row, so as to cross no box.
 * @param {Step} from
 * @param {Step} to
 */
function edge(from, to) {
  const [x1, y1] = [left(from) + WIDTH, top(from) + HEIGHT / 2];
  const [x2, y2] = [left(to), top(to) + HEIGHT / 2];
  const [gap, half] = [top(from) - GAP_Y / 2, GAP_X / 2];
  /** @type {(x: number, y: number, toY: number) => string} */
  const bend = (x, y, toY) => `C${x + half} ${y} ${x + half} ${toY} ${x + GAP_X} ${toY}`;
  const route =
    to.column === from.column + 1
      ? bend(x1, y1, y2)
      : `${bend(x1, y1, gap)}H${x2 - GAP_X}${bend(x2 - GAP_X, gap, y2)}`;
  return h("path", { d: `M${x1} ${y1}${route}m-5 -4l5 4l-5 4` });
}

/** @param {Step} step */
function box(step) {
  const { stages, start, end } = step;
  const rows = stages.map(({ kind, color, tasks, tasks_done }) =>
    h(
      "div.stage",
      { "--color": color },
      note(kind),
      bar(tasks_done, tasks),
      h("span", {}, tasks_done < tasks && `${number(tasks_done)}/`, number(tasks)),
    ),
  );
  const hasFailures = stages.some((stage) => stage.failures && stage.tasks_done < stage.tasks);
  const state = hasFailures ? "failing" : stages.some((stage) => stage.is_running) ? "running" : "";
  const name = h("strong", { title: stages[0].stepName }, stages[0].stepName);
  return h(
    `div.step.${state}`,
    { "--left": `${left(step)}px`, "--top": `${top(step)}px` },
    h("div.top", {}, name, end >= start && note(duration(end - start))),
    rows,
  );
}
