// One job on the cluster, or one run on this machine.

import { ask } from "../api.js";
import { h, update } from "../dom.js";
import { count, date, duration, number, percent, size, sum } from "../format.js";
import { address, badge, heading, tile } from "../parts.js";
import { counters } from "./counters.js";
import { graph } from "./graph.js";
import { Log } from "./log.js";
import { attemptsOf, stagesOf } from "./model.js";
import { stageTable } from "./stages.js";
import { Timeline } from "./timeline.js";

/** @import { Attempt, Stage } from "./model.js" */

/**
 * @param {"job" | "run"} kind
 * @returns {Page}
 */
export const jobPage = (kind) => (root, query) => {
  const [above, below] = [h("div.unboxed"), h("div.unboxed")];
  const [timeline, log] = [new Timeline(), new Log()];
  timeline.element.hidden = true;
  root.append(above, timeline.element, below, log.element);
  let logged = { term: 0, offset: 0 };
  return async () => {
    const [term, offset] = [String(logged.term), String(logged.offset)];
    const job = await ask(kind, { id: query.get("id") ?? "", term, offset });
    const { record, failure, waiting } = job;
    const attempts = attemptsOf(job);
    const stages = stagesOf(job, attempts);
    const isRunning = record.state === "running";
    update(
      above,
      heading(
        [record.name, badge(record.state)],
        [about(record), isRunning && waiting && ` · ${waiting}`],
      ),
      failure && record.state === "failed" && failureCard(failure),
      h("div.tiles", {}, tiles(job, stages, attempts)),
      stages.length > 0 && graph(stages),
    );
    timeline.show(attempts, stages, record.seconds * 1000);
    update(
      below,
      stages.length > 0 && stageTable(stages),
      h("div.cards.counts", {}, counters(job)),
    );
    log.append(job.log);
    logged = job.logged;
    return isRunning ? "live" : "final";
  };
};

/** @param {JobRecord} record */
function about({ id, submitted, output, state }) {
  const isStored = state === "succeeded" && /^mr:\/(?!_results\/)/.test(output ?? "");
  const link = output && isStored && h("a", { href: address("files", { path: output }) }, output);
  return [h("code", {}, id), ` · ${date(submitted)} · to `, link || (output ?? "standard output")];
}

/**
 * @param {Job} job
 * @param {Stage[]} stages
 * @param {Attempt[]} attempts
 */
function tiles({ record, traffic, summary }, stages, attempts) {
  /** @param {(stage: Stage) => number} of */
  const total = (of) => sum(stages.map(of));
  const [done, tasks] = [total((stage) => stage.tasks_done), total((stage) => stage.tasks)];
  const failures = total((stage) => stage.failures);
  const { input_local, input_moved, shuffle_moved, code_moved } = traffic;
  const input = input_local + input_moved;
  const moved = input_moved + shuffle_moved + code_moved;
  return [
    tile(
      "Time",
      duration(record.seconds * 1000),
      `${duration(sum(attempts.map(({ start, end }) => end - start)))} in tasks`,
    ),
    tile(
      "Tasks",
      done < tasks ? `${number(done)} of ${number(tasks)}` : number(tasks),
      failures ? count(failures, "failed attempt") : `in ${count(stages.length, "stage")}`,
    ),
    input > 0 && tile("Locality", percent(input_local, input), `of ${size(input)} read in place`),
    moved > 0 && tile("Network", size(moved), `${size(shuffle_moved)} in the shuffle`),
    summary && tile("Input", size(summary.input_bytes), inputNote(summary)),
    summary && tile("Output", size(summary.output_bytes), count(summary.output_rows, "row")),
  ];
}

/** @param {Summary} summary */
const inputNote = ({ input_files, bad_rows }) =>
  count(input_files, "file") + (bad_rows ? `, ${count(bad_rows, "bad row")} skipped` : "");

/** @param {Failure} failure */
function failureCard({ message, at, row, task, backtrace, hint }) {
  const details = Object.entries({ at, row, in: task, trace: backtrace.join("\n"), hint })
    .filter(([, text]) => text)
    .map(([label, text]) => [h("dt", {}, label), h("dd", {}, text)]);
  return h("section.card.failure", {}, h("h2", {}, message), h("dl", {}, details));
}
