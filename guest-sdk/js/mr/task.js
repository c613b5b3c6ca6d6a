// The loops around a job's mappers and reducers, and what those may ask for.
/** @import { Part, Shape } from "./index.js" */
/** @typedef {(row: unknown) => unknown} Mapper */
/** @typedef {(key: unknown, values: Iterable<unknown>) => unknown} Reducer */
import * as task from "mr:job/task@0.1.0";
import { describe, Fatal } from "./errors.js";
import { readPart, readRows, schemaOf } from "./fields.js";
import { start } from "./globals.js";
import { flushNamed, Sink } from "./sink.js";

// The host hears of progress after this many rows or keys, even if they emit nothing.
const PROGRESS_INTERVAL = 64;

/** The entry that this task is looking for. */
export const wanted = { entry: "" };
let entries = 0;
let currentRow = 0;

/** @type {(counter: string, by?: number | bigint) => void} */
export function count(counter, by = 1) {
  task.count(String(counter), BigInt(by));
}

/** @type {(total: string, by: number) => void} */
export function add(total, by) {
  task.add(String(total), Number(by));
}

export function origin() {
  const [file, offset] = task.origin(currentRow);
  return [file, Number(offset)];
}

export function progress() {
  task.progress();
}

export function currentTask() {
  const [index, count] = task.position();
  return { index, count, seed: task.seed() };
}

/**
 * Names a task. In the task that is looking for it, it runs it and does not return.
 * @type {(emits: Shape, work: (sink: Sink) => void, end?: () => unknown) => string}
 */
export function entryOf(emits, work, end) {
  schemaOf(emits);
  const entry = `function-${entries++}`;
  if (entry === wanted.entry) {
    // The first call of the task's interface also tells the host that the replay is over.
    start(task.seed());
    const sink = new Sink(emits, null);
    work(sink);
    sink.extend(end?.());
    sink.flush();
    flushNamed();
    task.finish();
  }
  return entry;
}

/** @type {(shape: Shape, mapper: Mapper, sink: Sink) => void} */
export function mapRows(shape, mapper, sink) {
  for (let batch = task.nextBatch(); batch; batch = task.nextBatch()) {
    const rows = readRows(shape, batch);
    for (currentRow = 0; currentRow < rows.length; currentRow++) {
      try {
        sink.extend(mapper(rows[currentRow]));
      } catch (error) {
        if (error instanceof Fatal) throw error;
        task.reject(currentRow, describe(error));
      }
      if (currentRow % PROGRESS_INTERVAL === 0) task.progress();
    }
    // So that the host can tell which input a fault in the output comes from.
    sink.flush();
  }
}

/** @type {(shape: Shape, reducer: Reducer, sink: Sink) => void} */
export function reduceGroups(shape, reducer, sink) {
  for (let groups = task.nextGroups(); groups; groups = task.nextGroups()) {
    const { sizes, unfinished } = groups;
    const keys = readPart(shape.key, groups.keys, sizes.length);
    const rows = sizes.reduce((total, size) => total + size, 0);
    const all = readPart(shape.value, groups.values, rows);
    for (let at = 0, first = 0; at < keys.length; first += sizes[at++]) {
      const values = all.slice(first, first + sizes[at]);
      const goesOn = unfinished && at === keys.length - 1;
      // Never the array itself, or a job could work on small keys and fail on a large one.
      const each = goesOn ? () => streamed(values, shape.value) : () => values.values();
      sink.extend(reducer(keys[at], { [Symbol.iterator]: each }));
      if (at % PROGRESS_INTERVAL === 0) task.progress();
    }
    // The contract asks this of combiners.
    sink.flush();
  }
}

/** @type {(first: unknown[], part: Part) => Iterator<unknown>} */
function* streamed(first, part) {
  yield* first;
  for (let number = 0; ; number++) {
    const piece = task.moreValues(number);
    if (!piece) return;
    yield* readPart(part, piece.values, piece.sizes[0]);
  }
}
