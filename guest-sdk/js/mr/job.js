// What a job starts from: its parameters, inputs and outputs.
/** @import { Parameter, Shape, Task } from "./index.js" */
import * as context from "mr:job/context@0.1.0";
import * as plan from "mr:job/plan@0.1.0";
import { Data, reading } from "./data.js";
import { Fatal } from "./errors.js";
import { schemaOf } from "./fields.js";
import { Output } from "./sink.js";
import { currentTask, entryOf } from "./task.js";
import { binaryOf, bytesOf, decode, withoutByteOrderMark } from "./text.js";

/**
 * @param {{ about?: string, parameters?: Record<string, Parameter> }} description
 * @param {(job: Job, parameters: object) => unknown} declare
 */
export function main({ about = "", parameters = {} }, declare) {
  const declared = Object.entries(parameters).map(([name, { kind, help = "", ...rest }]) => {
    const fallback = rest.default?.toString() ?? null;
    return { name, kind, help, default: fallback, required: fallback === null };
  });
  return () => {
    plan.describe(about, declared);
    const values = declared.map(({ name, kind }) => [name, parameter(name, kind)]);
    if (declare(new Job(), Object.fromEntries(values)) instanceof Promise) {
      throw new Fatal("a job cannot be async: it has nothing to wait for");
    }
  };
}

/** @type {(name: string, kind: string) => unknown} */
function parameter(name, kind) {
  const text = context.param(name);
  if (kind === "text") return text;
  if (kind === "bool") return text === "true";
  const number = Number(text?.replace(/inf(inity)?/i, "Infinity"));
  if (kind === "int" && !Number.isSafeInteger(number)) {
    throw new Fatal(`--param ${name}=${text} is too large for this job`);
  }
  return number;
}

class Input {
  #name;
  #settings;

  /**
   * @param {string} [name]
   * @param {Record<string, string>} settings
   */
  constructor(name, settings = {}) {
    this.#name = name ?? null;
    this.#settings = Object.entries(settings);
  }

  lines() {
    return this.read("lines", { key: "text" });
  }

  keyValues() {
    return this.read("kv", { key: "text", value: "text" });
  }

  /** @type {(columns: string[], shape: Shape) => Data} */
  table(columns, shape) {
    return this.read("table", shape, columns);
  }

  jsonLines() {
    return this.read("jsonl", { key: "json" });
  }

  files() {
    return this.read("files", { key: "text", value: "bytes" });
  }

  /** @type {(format: string, shape: Shape, names?: string[]) => Data} */
  read(format, shape, names = []) {
    const kinds = Object.values(schemaOf(shape)).flat();
    if (names.length > 0 && names.length !== kinds.length) {
      throw new Error(`${names.length} columns are named for ${kinds.length} fields`);
    }
    const columns = kinds.map((kind, at) => ({ name: names[at] ?? null, kind }));
    /** @type {import("./data.js").Source} */
    const files = (step, entry) =>
      step.mapInput(this.#name, format, columns, this.#settings, entry);
    return new Data(shape, [reading(files, null)], files);
  }
}

class Job extends Input {
  seed = context.seed();

  /** @type {(name?: string, settings?: Record<string, string>) => Input} */
  input(name, settings) {
    return new Input(name, settings);
  }

  /** @type {(emits: Shape, mapper: (task: Task) => unknown, tasks?: number) => Data} */
  generate(emits, mapper, tasks) {
    const entry = entryOf(emits, (sink) => sink.extend(mapper(currentTask())));
    return new Data(emits, [(step) => step.mapNothing(tasks ?? null, entry)]);
  }

  /** @param {string} name */
  sideFile(name) {
    return {
      bytes: () => bytesOf(readSide(name)),
      text: () => withoutByteOrderMark(decode(readSide(name))),
    };
  }

  /** @type {(name: string, shape: Shape, columns?: string[]) => Output} */
  output(name, shape, columns = []) {
    plan.output(name, schemaOf(shape), columns);
    return new Output(name, shape);
  }
}

/** @param {string} name */
function readSide(name) {
  for (let all = ""; ;) {
    const piece = context.readSide(name, BigInt(all.length), 1 << 20);
    if (piece.length === 0) return all;
    all += binaryOf(piece);
  }
}
