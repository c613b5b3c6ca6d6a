// MapReduce jobs for mr.
//
// A job is a module `job.js` whose default export is `mr.main(...)`, which declares steps. Each task
// runs that function again, up to the call that is given the task's own function. So a mapper can
// use whatever it has computed by then, and it must do the same on every run.

interface Fields {
  text: string;
  bytes: Uint8Array;
  /** An integer of up to 53 bits. */
  int: number;
  /** An integer of up to 64 bits. */
  bigint: bigint;
  float: number;
  /** In it, an integer that a number would round is a bigint. */
  json: unknown;
}

/** What a field holds. With ` desc` it sorts in descending order. */
export type Kind = keyof Fields | `${keyof Fields} desc`;
/** The kinds of a key or a value: one field, an array of them, or none. */
export type Part = Kind | readonly Kind[] | undefined;

export interface Shape<K extends Part = Part, V extends Part = Part> {
  key: K;
  value?: V;
}

/** A key or a value of those kinds. */
export type Of<P> = P extends readonly unknown[]
  ? { -readonly [At in keyof P]: Of<P[At]> }
  : P extends `${infer Plain} desc`
    ? Of<Plain>
    : P extends keyof Fields
      ? Fields[P]
      : undefined;

/** `[key, value]`, or the key alone where there is no value. */
export type Row<K, V> = [V] extends [undefined] ? K : [K, V];
/** Nothing has this type. It has the compiler read array literals as tuples. */
type Tuples = [Tuples, ...Tuples[]];
/** What a mapper or reducer gives: it is a generator, or returns an array or nothing. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement gives void.
export type Rows<K, V> = (Iterable<Row<K, V> | Tuples> & object) | null | undefined | void;

type FieldOf<V, At> = V extends unknown[] ? (At extends keyof V ? V[At] : never) : V;
export type Fold = "count" | `${"sum" | "min" | "max" | "mean" | "first"}(${number})`;
type Folded<V, F> = F extends "count" | `mean(${number})`
  ? number
  : F extends `${string}(${infer At})`
    ? FieldOf<V, At>
    : never;
type AllFolded<V, F extends Fold[]> = F extends []
  ? undefined
  : F extends [infer Only]
    ? Folded<V, Only>
    : { [At in keyof F]: Folded<V, F[At]> };

/**
 * Rows with keys of type `K` and values of type `V`.
 *
 * A step maps, then combines or aggregates, then reduces. `map` starts a step. The other methods
 * extend it where that order allows, and otherwise start the next one.
 */
export interface Data<K, V = undefined> {
  /**
   * Starts a step that calls `mapper` for each row, and `end` after a task's last.
   * If `mapper` throws, that row is a bad row.
   */
  map<const A extends Part, const B extends Part = undefined>(
    emits: Shape<A, B>,
    mapper: (row: Row<K, V>) => Rows<Of<A>, Of<B>>,
    end?: () => Rows<Of<A>, Of<B>>,
  ): Data<Of<A>, Of<B>>;
  /**
   * Calls `reducer` for each key, and `end` after a task's last.
   * The values are streamed, and each loop over them starts again.
   */
  reduce<const A extends Part, const B extends Part = undefined>(
    emits: Shape<A, B>,
    reducer: (key: K, values: Iterable<V>) => Rows<Of<A>, Of<B>>,
    end?: () => Rows<Of<A>, Of<B>>,
  ): Data<Of<A>, Of<B>>;
  /** `combiner` runs any number of times, zero included, and must keep the key. */
  combine(combiner: (key: K, values: Iterable<V>) => Rows<K, V>): Data<K, V>;
  /** Native folds of value fields, counted from 0. Several give an array. */
  aggregate<F extends Fold[]>(...folds: F): Data<K, AllFolded<V, F>>;
  /** How many rows each key has. */
  count(): Data<K, number>;
  /** The sum of each key's values, field by field. */
  sum(): Data<K, V>;
  /** Each key once. */
  distinct(): Data<K>;
  /** The rows of both. Unless values are sorted, those of `this` reach a reducer first. */
  union(other: Data<K, V>): Data<K, V>;
  /** Puts the keys in order across all reducers, not only within each. */
  sorted(): Data<K, V>;
  /** Puts each key's values in order. Otherwise they come in the order of the input. */
  sortValues(): Data<K, V>;
  /** Sets what `--set` sets, such as `reducers` or `name`. The user's flags win. */
  set(setting: string, value: string | number | boolean): Data<K, V>;
  /** Makes these rows the job's result, or its subfolder `name`. */
  publish(options?: { name?: string; columns?: string[] }): void;
  /** Ends the step here, so that it runs even if nothing reads it, and can be used twice. */
  run(): Data<K, V>;
  /** Frees the rows once the steps that have run on them have finished. Call it in long loops. */
  release(): void;
  /** Waits for the step, and gives what its tasks passed to `mr.count`. */
  counter(name: string): number;
  /** Waits for the step, and gives what its tasks passed to `mr.add`. */
  total(name: string): number;
  /** Waits for the step, and gives all its rows. It is for small results. */
  collect(): Row<K, V>[];
}

/** The files given as one `--input`. */
export interface Input {
  /** Each line, without its LF, CRLF or CR. */
  lines(): Data<string>;
  /** Lines split in two at the first tab, or else at `<->`. */
  keyValues(): Data<string, string>;
  /** Columns of CSV, TSV, JSON lines, Parquet or pairs: the key's, then the value's. */
  table<const A extends Part, const B extends Part = undefined>(
    columns: string[],
    shape: Shape<A, B>,
  ): Data<Of<A>, Of<B>>;
  /** Each line of JSON, parsed. */
  jsonLines<T = unknown>(): Data<T>;
  /** The name and the bytes of each file. */
  files(): Data<string, Uint8Array>;
  /** Rows in any format that `--format` takes. With no names, columns go by position. */
  read<const A extends Part, const B extends Part = undefined>(
    format: string,
    shape: Shape<A, B>,
    columns?: string[],
  ): Data<Of<A>, Of<B>>;
}

/** The job that is being declared. It is also the input given as a plain `--input PATH`. */
export interface Job extends Input {
  /** `--seed`, the same in the driver and in every task. */
  readonly seed: bigint;
  /** `--input NAME=PATH`. Settings are delimiter, separator, encoding, header, decimal and missing. */
  input(name?: string, settings?: Record<string, string>): Input;
  /** Starts a step with no input that calls `mapper` once a task, by default one a slot. */
  generate<const A extends Part, const B extends Part = undefined>(
    emits: Shape<A, B>,
    mapper: (task: Task) => Rows<Of<A>, Of<B>>,
    tasks?: number,
  ): Data<Of<A>, Of<B>>;
  /** The file given as `--side NAME=PATH`. `text` reads UTF-8, and drops a byte order mark. */
  sideFile(name: string): { bytes(): Uint8Array; text(): string };
  /** Declares a subfolder of the result. `day/*` stands for names chosen at run time. */
  output<const A extends Part, const B extends Part = undefined>(
    name: string,
    shape: Shape<A, B>,
    columns?: string[],
  ): Output<Of<A>, Of<B>>;
}

/** A subfolder of the result that any mapper or reducer may emit to. */
export interface Output<K, V = undefined> {
  emit(row: Row<K, V>): void;
  /** For an output that is named like `day/*`: the one with `name` in place of the star. */
  folder(name: string): Output<K, V>;
}

/** Which of its stage's tasks this one is. */
export interface Task {
  index: number;
  count: number;
  /** Differs between tasks, and is the same on every attempt of one. */
  seed: bigint;
}

interface ParameterKinds {
  text: string;
  int: number;
  float: number;
  bool: boolean;
}

/** Given as `--param NAME=VALUE`. With no default it is required. */
export type Parameter = {
  [K in keyof ParameterKinds]: { kind: K; help?: string; default?: ParameterKinds[K] };
}[keyof ParameterKinds];

/** Makes the job, which has to be the module's default export. */
export function main<const P extends Record<string, Parameter>>(
  description: { about?: string; parameters?: P },
  declare: (job: Job, parameters: { [Name in keyof P]: ParameterKinds[P[Name]["kind"]] }) => void,
): () => void;

/** Adds to a counter, which the job's summary shows and `Data.counter` reads. */
export function count(counter: string, by?: number | bigint): void;
/** Adds to a total, which `Data.total` reads. */
export function add(total: string, by: number): void;
/** The file of the mapper's row, and where in it the row starts. */
export function origin(): [file: string, offset: number];
/** Restarts the no-progress timeout. Call it from long work that neither reads nor emits. */
export function progress(): void;
export function currentTask(): Task;

/** Splits at ASCII whitespace, more quickly than a regular expression does. */
export function words(text: string): string[];
