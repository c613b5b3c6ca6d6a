// A job's attempts, and what they add up to for each stage.

/** In the order of their numbers in the answer. */
const FATES = /** @type {const} */ (["running", "succeeded", "failed", "stopped"]);

/** How many `--series-N` colours the theme has. */
export const SERIES = 6;

/** @typedef {ReturnType<typeof attemptsOf>[number]} Attempt */
/** @typedef {ReturnType<typeof stagesOf>[number]} Stage */

/** In the order in which they started. Times are milliseconds since the job's submission.
 * @param {Job} job
 */
export function attemptsOf({ attempts: columns }) {
  const attempts = columns.start.map((start, row) => ({
    start,
    end: start + columns.length[row],
    stage: columns.stage[row],
    task: columns.task[row],
    node: columns.node[row],
    fate: FATES[columns.fate[row]],
    isBackup: columns.backup[row] === 1,
    local: columns.local[row],
    moved: columns.moved[row],
  }));
  return attempts.sort((a, b) => a.start - b.start);
}

/**
 * @param {Job} job
 * @param {Attempt[]} attempts
 */
export function stagesOf(job, attempts) {
  const stages = job.stages.map((stage, index) => {
    const split = stage.label.lastIndexOf(": ");
    return {
      ...stage,
      is_running: stage.is_running && job.record.state === "running",
      stepName: stage.label.slice(0, split),
      kind: stage.label.slice(split + 2),
      color: `var(--series-${index % SERIES})`,
      /** Of the attempts that have succeeded or still run, the shortest first. */
      lengths: /** @type {number[]} */ ([]),
      start: Number.POSITIVE_INFINITY,
      end: 0,
      failures: 0,
      local: 0,
      moved: 0,
    };
  });
  for (const { stage: index, start, end, fate, local, moved } of attempts) {
    const stage = stages[index];
    stage.start = Math.min(stage.start, start);
    stage.end = Math.max(stage.end, end);
    stage.local += local;
    stage.moved += moved;
    if (fate === "failed") stage.failures += 1;
    else if (fate !== "stopped") stage.lengths.push(end - start);
  }
  for (const stage of stages) stage.lengths.sort((a, b) => a - b);
  return stages;
}
