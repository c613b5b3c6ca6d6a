// The parts of job.wit that the SDK imports, as componentize-qjs presents them.

declare module "mr:job/records@0.1.0" {
  export type Batch = { bytes: Uint8Array; spans: ArrayLike<number>; width: number };
  export type Groups = { keys: Batch; values: Batch; sizes: number[]; unfinished: boolean };
  export type Schema = { key: string[]; value: string[] };
  export type Cells =
    { tag: "numbers" | "joined"; val: string } | { tag: "separate"; val: string[] };
}

declare module "mr:job/context@0.1.0" {
  export function param(name: string): string | null;
  export function readSide(name: string, offset: bigint, length: number): Uint8Array;
  export function seed(): bigint;
  export function log(message: string): void;
}

declare module "mr:job/task@0.1.0" {
  import type { Batch, Cells, Groups } from "mr:job/records@0.1.0";

  export function position(): [number, number];
  export function seed(): bigint;
  export function nextBatch(): Batch | null;
  export function origin(row: number): [string, bigint];
  export function nextGroups(): Groups | null;
  export function moreValues(piece: number): Groups | null;
  export function emitColumns(output: string | null, rows: number, columns: Cells[]): void;
  export function count(counter: string, by: bigint): void;
  export function add(total: string, by: number): void;
  export function reject(row: number, reason: string): void;
  export function progress(): void;
  export function finish(): void;
}

declare module "mr:job/plan@0.1.0" {
  import type { Batch, Schema } from "mr:job/records@0.1.0";

  type Optional = string | null;
  type Parameter = {
    name: string;
    kind: string;
    help: string;
    default: Optional;
    required: boolean;
  };

  export function describe(about: string, parameters: Parameter[]): void;
  export function output(name: string, rows: Schema, columns: string[]): void;

  export class Step {
    constructor(emits: Schema);
    mapInput(
      input: Optional,
      format: string,
      columns: { name: Optional; kind: string }[],
      settings: [string, string][],
      entry: Optional,
    ): void;
    [Symbol.dispose](): void;
    mapStep(source: Step, entry: Optional): void;
    mapNothing(tasks: number | null, entry: string): void;
    aggregate(folds: string[]): void;
    combine(entry: string): void;
    reduce(entry: string, emits: Schema): void;
    set(setting: string, value: string): void;
    publish(name: Optional, columns: string[]): void;
    counter(name: string): bigint;
    total(name: string): number;
    collect(): Batch;
  }
}
