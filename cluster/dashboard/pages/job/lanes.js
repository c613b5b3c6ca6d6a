// Arranges attempts for the timeline: a band for each node, and in it lanes that do not overlap.

/** @import { Attempt } from "./model.js" */

/** @typedef {{ node: number, top: number, height: number }} Band */
/** @typedef {{ top: number, attempts: Attempt[] }} Lane */

const ROOM = 360;
const TALLEST_LANE = 20;
const LOWEST_BAND = 14;

/** @param {Attempt[]} attempts In the order in which they started. */
export function arrange(attempts) {
  const nodes = [...Map.groupBy(attempts, (attempt) => attempt.node)]
    .sort(([a], [b]) => a - b)
    .map(([node, own]) => ({ node, rows: pack(own) }));
  const laneCount = nodes.reduce((total, { rows }) => total + rows.length, 0);
  const laneHeight = Math.max(1, Math.min(TALLEST_LANE, Math.floor(ROOM / laneCount)));
  const padding = nodes.length > 12 ? 1 : 6;

  /** @type {Band[]} */
  const bands = [];
  /** @type {Lane[]} */
  const lanes = [];
  let top = 0;
  for (const { node, rows } of nodes) {
    const filled = rows.length * laneHeight;
    const height = Math.max(LOWEST_BAND, filled) + 2 * padding;
    bands.push({ node, top, height });
    const first = top + Math.ceil((height - filled) / 2);
    lanes.push(...rows.map((attempts, row) => ({ top: first + row * laneHeight, attempts })));
    top += height;
  }
  return { bands, lanes, laneHeight, height: top };
}

/** The index of a lane's first attempt that has not ended before `time`.
 * @param {Lane} lane
 * @param {number} time
 */
export function firstAt({ attempts }, time) {
  let [low, high] = [0, attempts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (attempts[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Attempt[]} attempts */
function pack(attempts) {
  /** @type {Attempt[][]} */
  const rows = [];
  for (const attempt of attempts) {
    const free = rows.find((row) => row[row.length - 1].end <= attempt.start);
    if (free) free.push(attempt);
    else rows.push([attempt]);
  }
  return rows;
}
