// Each stage's size and locality, and how unevenly its tasks have shared the work.

import { h } from "../dom.js";
import { duration, number, percent, size } from "../format.js";
import { card, table } from "../parts.js";

/** @import { Stage } from "./model.js" */

const BINS = 24;
const HEADINGS = ["Stage", ">Tasks", ">Failed", ">Input", ">Local"];
const SKEW_HEADINGS = [">Median", ">95%", ">Slowest", ">Skew", ">Task times"];

/** @param {Stage[]} stages */
export function stageTable(stages) {
  const rows = stages.map((stage) => [
    h("span.key", { "--color": stage.color }, stage.label),
    `${number(stage.tasks_done)} of ${number(stage.tasks)}`,
    stage.failures ? h("span.flag.bad", {}, number(stage.failures)) : "–",
    size(stage.bytes),
    percent(stage.local, stage.local + stage.moved),
    ...skew(stage),
  ]);
  const aside = "Skew is the slowest task against the median";
  return card("Stages", aside, table([...HEADINGS, ...SKEW_HEADINGS], rows));
}

/** @param {Stage} stage */
function skew({ lengths, color }) {
  if (!lengths.length) return ["–", "–", "–", "–", ""];
  const times = [0.5, 0.95, 1].map((share) => lengths[Math.ceil(share * lengths.length) - 1]);
  const [median, , slowest] = times;
  const ratio = Math.max(1, slowest) / Math.max(1, median);
  const matters = ratio >= 3 && slowest - median >= 1000;
  const flag = h(matters ? "span.flag.warn" : "span", {}, `${ratio.toFixed(1)}×`);
  return [...times.map(duration), flag, histogram(lengths, slowest, color)];
}

/** From no time on the left to the slowest on the right.
 * @param {number[]} lengths
 * @param {number} slowest
 * @param {string} color
 */
function histogram(lengths, slowest, color) {
  const bins = Array(BINS).fill(0);
  for (const length of lengths) bins[Math.round(((BINS - 1) * length) / Math.max(1, slowest))] += 1;
  const most = Math.max(...bins);
  // A lone straggler must show beside thousands.
  const height = (/** @type {number} */ tasks) => (tasks ? Math.max(0.15, tasks / most) : 0);
  const d = bins.map((tasks, at) => `M${at} 1v${-height(tasks)}h0.8V1z`).join("");
  const box = { viewBox: `0 0 ${BINS} 1`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return h("svg.histogram", { ...box, "--color": color }, h("path", { d }));
}
