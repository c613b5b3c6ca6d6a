// Lists of jobs on the cluster, and of runs on this machine.

import { ask } from "./api.js";
import { h, update } from "./dom.js";
import { date, duration, number } from "./format.js";
import { address, badge, empty, heading, note, pager, table } from "./parts.js";

const PAGE = 50;
const STATES = ["running", "succeeded", "failed", "cancelled"];
const TITLES = {
  job: ["Jobs", "Your jobs on the cluster"],
  run: ["Local runs", "The latest jobs that ran on this machine, outside any cluster"],
};

/**
 * @param {"job" | "run"} kind
 * @returns {Page}
 */
export const jobsPage = (kind) => (root, query) => async () => {
  const [state, from] = [query.get("state") ?? "", Number(query.get("from")) || 0];
  const all = latestFirst(await ask(`${kind}s`));
  /** @param {string} wanted */
  const having = (wanted) => all.filter((job) => !wanted || job.state === wanted);
  /** @param {string} own */
  const filter = (own) =>
    h(
      "a",
      { href: address(`${kind}s`, { state: own }), "aria-current": String(own === state) },
      own || "all",
      note(number(having(own).length)),
    );
  const states = STATES.filter((own) => own === state || having(own).length);
  const chosen = having(state);
  update(
    root,
    heading(TITLES[kind][0], TITLES[kind][1]),
    h("div.filters", {}, ["", ...states].map(filter)),
    h("section.card", {}, jobTable(kind, chosen.slice(from, from + PAGE))),
    pager({ from, page: PAGE, total: chosen.length }, (from) =>
      address(`${kind}s`, { state, from }),
    ),
  );
  return "live";
};

/** Those that still run come before all others.
 * @param {JobRecord[]} oldestFirst
 */
export function latestFirst(oldestFirst) {
  const rank = (/** @type {JobRecord} */ job) => Number(job.state !== "running");
  return oldestFirst.toReversed().sort((a, b) => rank(a) - rank(b));
}

/**
 * @param {"job" | "run"} kind
 * @param {JobRecord[]} jobs
 */
export function jobTable(kind, jobs) {
  const local = kind === "run" ? " --local" : "";
  if (!jobs.length) return empty("No jobs here yet.", `mr submit JOB.wasm --input FILE${local}`);
  const rows = jobs.map((job) => [
    h("a.name", { href: address(kind, { id: job.id }) }, job.name || job.id),
    badge(job.state),
    h("code.note", {}, job.id.slice(0, 8)),
    h("span.path", {}, job.output ?? note("standard output")),
    date(job.submitted),
    duration(job.seconds * 1000),
  ]);
  return table(["Job", "State", "Id", "Output", ">Submitted", ">Time"], rows);
}
