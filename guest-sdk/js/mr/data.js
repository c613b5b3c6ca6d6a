// Datasets, and the steps that lead from one to the next.
/** @import { Kind, Shape } from "./index.js" */
/** @import { Mapper, Reducer } from "./task.js" */
/** @typedef {(step: Step) => void} Call */
/** @typedef {(step: Step, entry: string | null) => void} Source With no entry, rows pass through. */
import { Step } from "mr:job/plan@0.1.0";
import { exact, fieldsOf, readRows, schemaOf } from "./fields.js";
import { entryOf, mapRows, reduceGroups } from "./task.js";

// How far a step has come.
const [MAPPING, CONFIGURED, FOLDED, REDUCED] = [0, 1, 2, 3];

// How many results the driver has asked for.
let asked = 0;

export class Data {
  /** What its mappers emit. */
  #emits;
  /** What it gives. */
  #shape;
  #stage = MAPPING;
  /** @type {Call[] | undefined} Nothing once a longer step has taken them. */
  #calls;
  /** @type {Source | undefined} Files, which any number of steps can read for themselves. */
  #input;
  /** @type {Step | undefined} */
  #step;
  #sealedAt = 0;
  #isPublished = false;

  /**
   * @param {Shape} emits
   * @param {Call[]} calls
   * @param {Source} [input]
   */
  constructor(emits, calls, input) {
    this.#emits = this.#shape = emits;
    this.#calls = calls;
    this.#input = input;
  }

  /** @type {(emits: Shape, mapper: Mapper, end?: () => unknown) => Data} */
  map(emits, mapper, end) {
    const source = this.#source();
    const entry = entryOf(emits, (sink) => mapRows(this.#shape, mapper, sink), end);
    return new Data(emits, [reading(source, entry)]);
  }

  /** @type {(emits: Shape, reducer: Reducer, end?: () => unknown) => Data} */
  reduce(emits, reducer, end) {
    const entry = entryOf(emits, (sink) => reduceGroups(this.#shape, reducer, sink), end);
    return this.#grow(FOLDED, REDUCED, [(step) => step.reduce(entry, schemaOf(emits))], emits);
  }

  /** @param {Reducer} combiner */
  combine(combiner) {
    const entry = entryOf(this.#shape, (sink) => reduceGroups(this.#shape, combiner, sink));
    return this.#grow(CONFIGURED, FOLDED, [(step) => step.combine(entry)]);
  }

  /** @param {string[]} folds */
  aggregate(...folds) {
    const kinds = folds.map((fold) => kindOfFold(fold, fieldsOf(this.#shape.value)));
    const shape = { key: this.#shape.key, value: kinds.length > 1 ? kinds : kinds[0] };
    return this.#grow(CONFIGURED, FOLDED, [(step) => step.aggregate(folds)], shape);
  }

  count() {
    return this.aggregate("count");
  }

  sum() {
    const length = fieldsOf(this.#shape.value).length || 1;
    return this.aggregate(...Array.from({ length }, (_, field) => `sum(${field})`));
  }

  distinct() {
    return this.aggregate();
  }

  /** @param {Data} other */
  union(other) {
    const [own, others] = [this.#shape, other.#shape].map(({ key, value }) =>
      JSON.stringify({ key, value }),
    );
    if (own !== others) throw new TypeError(`a union needs one kind of row: ${own}, ${others}`);
    return this.#grow(MAPPING, MAPPING, other.#grow(MAPPING, MAPPING, []).#take());
  }

  sorted() {
    return this.#set(FOLDED, "partition-by", "range");
  }

  sortValues() {
    return this.#set(FOLDED, "sort-values", "true");
  }

  /** @type {(setting: string, value: unknown) => Data} */
  set(setting, value) {
    return this.#set(REDUCED, setting, String(value));
  }

  /** @param {{ name?: string, columns?: string[] }} options */
  publish({ name, columns = [] } = {}) {
    let step = this.#seal();
    // A step that may have run cannot change, and a step has one destination: publish a copy.
    if (this.#sealedAt !== asked || this.#isPublished) step = this.#next().#seal();
    this.#isPublished = true;
    step.publish(name ?? null, columns);
  }

  run() {
    this.#seal();
    return this;
  }

  release() {
    this.#step?.[Symbol.dispose]();
  }

  /** @param {string} name */
  counter(name) {
    return exact(this.#finished().counter(name));
  }

  /** @param {string} name */
  total(name) {
    return this.#finished().total(name);
  }

  collect() {
    return readRows(this.#shape, this.#finished().collect());
  }

  #source() {
    return this.#input ?? outputOf(this.#seal());
  }

  /** @type {(limit: number, setting: string, value: string) => Data} */
  #set(limit, setting, value) {
    return this.#grow(limit, CONFIGURED, [(step) => step.set(setting, value)]);
  }

  #next() {
    return new Data(this.#shape, [reading(this.#source(), null)]);
  }

  /**
   * Takes over this step if it has come no further than `limit`, or else starts the next.
   * @type {(limit: number, to: number, calls: Call[], shape?: Shape) => Data}
   */
  #grow(limit, to, calls, shape = this.#shape) {
    const base = this.#input || this.#step || this.#stage > limit ? this.#next() : this;
    const grown = new Data(base.#emits, [...base.#take(), ...calls]);
    grown.#stage = Math.max(base.#stage, to);
    grown.#shape = shape;
    return grown;
  }

  #take() {
    const calls = this.#calls;
    if (!calls)
      throw new Error("this data became part of a longer step; to use it twice, run() it");
    this.#calls = undefined;
    return calls;
  }

  #seal() {
    if (!this.#step) {
      const calls = this.#take();
      this.#step = new Step(schemaOf(this.#emits));
      this.#sealedAt = asked;
      for (const call of calls) call(this.#step);
    }
    return this.#step;
  }

  #finished() {
    const step = this.#seal();
    asked++;
    return step;
  }
}

/** @type {(source: Source, entry: string | null) => Call} */
export const reading = (source, entry) => (step) => source(step, entry);

/** @type {(earlier: Step) => Source} */
const outputOf = (earlier) => (step, entry) => step.mapStep(earlier, entry);

/** @type {(fold: string, value: readonly Kind[]) => Kind} */
function kindOfFold(fold, value) {
  if (fold === "count") return "int";
  const [, operation, field] = /^(\w+)\((\d+)\)$/.exec(fold) ?? [];
  const kind = value[Number(field)];
  if (!kind) throw new Error(`${fold} is neither count nor like sum(0) for a field of the value`);
  return operation === "mean" ? "float" : kind;
}
