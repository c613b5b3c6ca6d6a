// The nodes, their load, and the health of what they store.

import { ask } from "./api.js";
import { h, update } from "./dom.js";
import { copies, count, number, size, sum } from "./format.js";
import { jobTable, latestFirst } from "./jobs.js";
import { badge, card, empty, gauge, heading, note, tile } from "./parts.js";

const SAMPLES = 60;
/** @type {Record<string, string>} */
const ABSENCES = {
  silent: "It has stopped answering. Its copies still count.",
  dead: "It does not answer. Its copies no longer count.",
};

/** @type {Page} */
export function clusterPage(root) {
  /** The share of each node's slots that was busy, at each of the latest updates.
   * @type {Map<number, number[]>} */
  const loads = new Map();
  return async () => {
    const [cluster, jobs] = await Promise.all([ask("cluster"), ask("jobs")]);
    for (const { id, tasks, slots } of cluster.nodes) {
      loads.set(id, [...(loads.get(id) ?? []), Math.min(1, tasks / slots)].slice(-SAMPLES));
    }
    const layout = `by default ${copies(cluster.copies)} of each ${size(cluster.block_size)} block`;
    const nodes = cluster.nodes.toSorted((a, b) => Number(isUp(a)) - Number(isUp(b)));
    update(
      root,
      heading("Cluster", [h("code", {}, cluster.cluster), ` · ${layout}`]),
      h("div.tiles", {}, totals(cluster), storageHealth(cluster)),
      h("div.cards", {}, ...nodes.map((node) => nodeCard(node, loads.get(node.id) ?? []))),
      card(
        "Your latest jobs",
        h("a", { href: "#jobs" }, "All jobs"),
        jobTable("job", latestFirst(jobs).slice(0, 6)),
      ),
    );
    return "live";
  };
}

/** @param {Member} node */
const isUp = (node) => node.state === "live" || node.state === "leaving";

/** @param {Cluster} cluster */
function totals({ nodes }) {
  const up = nodes.filter(isUp);
  const down = nodes.length - up.length;
  /** @param {"tasks" | "slots" | "bytes" | "memory"} field */
  const total = (field) => sum(up.map((node) => node[field]));
  return [
    tile(
      "Nodes",
      `${up.length} of ${nodes.length}`,
      down ? `${number(down)} not answering` : "all answer",
      down ? "bad" : "",
    ),
    tile(
      "Busy slots",
      `${number(total("tasks"))} of ${number(total("slots"))}`,
      `${size(total("memory"))} of memory for tasks`,
    ),
    tile("Stored", size(total("bytes")), "with copies"),
  ];
}

/** @param {Cluster} cluster */
function storageHealth({ blocks, missing_blocks, short_blocks, waiting_for_reports }) {
  const all = `of ${count(blocks, "block")}`;
  if (waiting_for_reports)
    return tile("Storage", "Counting", "not all nodes have reported", "warn");
  if (missing_blocks) return tile("Storage", `${number(missing_blocks)} missing`, all, "bad");
  if (short_blocks)
    return tile("Storage", `${number(short_blocks)} short`, `${all} lack copies`, "warn");
  return tile("Storage", "Healthy", `${count(blocks, "block")}, none short of copies`, "good");
}

/**
 * @param {Member} node
 * @param {number[]} load
 */
function nodeCard(node, load) {
  const details = [node.address, node.role, `rack ${node.rack}`];
  return h(
    `section.card.node.${node.state}`,
    {},
    h("div.top", {}, h("h2", {}, `Node ${node.id}`), badge(node.state)),
    h("p.note", {}, details.join(" · ")),
    isUp(node) ? usage(node, load) : empty(ABSENCES[node.state]),
  );
}

/**
 * @param {Member} node
 * @param {number[]} load
 */
function usage(node, load) {
  const used = node.bytes + node.scratch_bytes;
  const tasks = h("span", {}, `${node.tasks} of ${count(node.slots, "slot")}`);
  return [
    h("div.gauge", {}, note("Tasks"), tasks, sparkline(load)),
    gauge("Disk", `${size(used)}, ${size(node.free_bytes)} free`, used, used + node.free_bytes),
    h("p.note", {}, `${count(node.blocks, "block")} · ${size(node.scratch_bytes)} of scratch`),
    !node.confined &&
      h("p.note.warn", {}, "It cannot confine workers, so it serves only the admin."),
  ];
}

/** @param {number[]} shares The latest last. */
function sparkline(shares) {
  const steps = shares.map((share) => `V${0.95 * (1 - share)}h1`).join("");
  const outline = `M${SAMPLES - shares.length} 1${steps}V1z`;
  const box = { viewBox: `0 0 ${SAMPLES} 1`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return h("svg.sparkline", box, h("path", { d: outline }));
}
