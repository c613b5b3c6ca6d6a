// Rows on their way to the host.
/** @import { Part, Shape } from "./index.js" */
import * as task from "mr:job/task@0.1.0";
import { Fatal, show } from "./errors.js";
import { codecOf, fieldsOf } from "./fields.js";

const FLUSH_SIZE = 256 << 10;
const CELL_SIZE = 16;

export class Sink {
  #shape;
  #name;
  #fields;
  #rows = 0;
  size = 0;

  /**
   * @param {Shape} shape
   * @param {string | null} name
   */
  constructor(shape, name) {
    this.#shape = shape;
    this.#name = name;
    this.#fields = [...fieldsOf(shape.key), ...fieldsOf(shape.value)].map((kind) => ({
      kind,
      codec: codecOf(kind),
      cells: /** @type {unknown[]} */ ([]),
    }));
  }

  /** @param {unknown} rows What a mapper or reducer returned. */
  extend(rows) {
    if (rows === undefined || rows === null) return;
    if (typeof rows !== "object" || !(Symbol.iterator in rows)) {
      const what = rows instanceof Promise ? "a promise" : show(rows).slice(0, 200);
      throw new Fatal(
        `a mapper or reducer must yield rows or return an array of them, not ${what}`,
      );
    }
    if (Array.isArray(rows) && this.#takeTexts(rows)) return;
    for (const row of /** @type {Iterable<unknown>} */ (rows)) this.push(row);
  }

  /** @param {unknown} row */
  push(row) {
    const { key, value } = this.#shape;
    if (value === undefined) {
      this.#pushPart(key, row, 0, "key");
    } else {
      const pair = arrayOf(row, 2, "row");
      this.#pushPart(value, pair[1], this.#pushPart(key, pair[0], 0, "key"), "value");
    }
    this.#rows++;
    if (this.size >= FLUSH_SIZE) this.flush();
  }

  flush() {
    if (this.#rows === 0) return;
    const columns = this.#fields.map(({ codec, cells }) => codec.column(cells.splice(0)));
    task.emitColumns(this.#name, this.#rows, columns);
    this.#rows = this.size = 0;
  }

  /**
   * Takes a short array of text keys without a call for each, which would double a job's time.
   * @param {unknown[]} rows
   */
  #takeTexts(rows) {
    if (this.#shape.key !== "text" || this.#shape.value || rows.length > 1024) return false;
    let size = CELL_SIZE * rows.length;
    for (const row of rows) {
      if (typeof row !== "string") return false;
      size += row.length;
    }
    const { cells } = this.#fields[0];
    cells.push.apply(cells, rows);
    this.#rows += rows.length;
    this.size += size;
    if (this.size >= FLUSH_SIZE) this.flush();
    return true;
  }

  /**
   * @param {Part} part
   * @param {unknown} content
   * @param {number} first
   * @param {string} what
   * @returns {number} The next field.
   */
  #pushPart(part, content, first, what) {
    if (part === undefined) return first;
    if (typeof part !== "string") {
      for (const member of arrayOf(content, part.length, what)) {
        first = this.#pushPart(this.#fields[first].kind, member, first, what);
      }
      return first;
    }
    const { codec, cells } = this.#fields[first];
    const cell = codec.cell(content);
    if (cell === undefined) {
      const found = `the ${typeof content} ${show(content).slice(0, 200)}`;
      throw new Fatal(`an emitted ${what} holds ${found}, but is declared as ${part}`);
    }
    cells.push(cell);
    this.size += CELL_SIZE + (typeof cell === "string" ? cell.length : 0);
    return first + 1;
  }
}

/** @type {(value: unknown, length: number, what: string) => unknown[]} */
function arrayOf(value, length, what) {
  if (Array.isArray(value) && value.length === length) return value;
  const found = show(value).slice(0, 200);
  throw new Fatal(`an emitted ${what} is ${found}, but is declared as an array of ${length}`);
}

/** @type {Map<string, Sink>} */
const named = new Map();
// They share one budget, so that memory does not grow with the number of names.
let namedSize = 0;

export class Output {
  #name;
  #shape;

  /**
   * @param {string} name
   * @param {Shape} shape
   */
  constructor(name, shape) {
    this.#name = name;
    this.#shape = shape;
  }

  /** @param {unknown} row */
  emit(row) {
    let sink = named.get(this.#name);
    if (!sink) {
      // This fails the driver, which would otherwise leave its rows to every task.
      task.seed();
      sink = new Sink(this.#shape, this.#name);
      named.set(this.#name, sink);
      namedSize += 64 * CELL_SIZE;
    }
    namedSize -= sink.size;
    sink.push(row);
    namedSize += sink.size;
    if (namedSize >= 4 * FLUSH_SIZE) flushNamed();
  }

  /** @param {string} name */
  folder(name) {
    if (!this.#name.endsWith("*")) {
      throw new Fatal(`folder() needs an output that is named like "day/*"`);
    }
    return new Output(this.#name.slice(0, -1) + name, this.#shape);
  }
}

export function flushNamed() {
  for (const sink of named.values()) sink.flush();
  named.clear();
  namedSize = 0;
}
