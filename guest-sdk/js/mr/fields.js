// Rows as JavaScript values, and as they cross the sandbox.
/** @import { Batch, Cells, Schema } from "mr:job/records@0.1.0" */
/** @import { Kind, Part, Shape } from "./index.js" */
import { Fatal, show } from "./errors.js";
import { parseJson, printJson } from "./json.js";
import { binaryOf, decode, encode, isAscii } from "./text.js";

/**
 * @template Cell
 * @typedef {object} Codec
 * @property {(bytes: Uint8Array) => (start: number, end: number) => unknown} reader
 * @property {(value: unknown) => Cell | undefined} cell A copy, or nothing if it is the wrong type.
 * @property {(cells: Cell[]) => Cells} column
 */

/** @type {Codec<string>} */
const text = {
  reader(bytes) {
    const all = binaryOf(bytes);
    return isAscii(all) ? all.slice.bind(all) : (start, end) => decode(all.slice(start, end));
  },
  cell: (value) => (typeof value === "string" ? value : undefined),
  column: (cells) => strings(cells, encode),
};

/** @type {Codec<string>} */
const json = {
  reader(bytes) {
    const read = text.reader(bytes);
    return (start, end) => parseJson(String(read(start, end)));
  },
  cell: printJson,
  column: text.column,
};

/** @type {Codec<string>} */
const bytes = {
  reader: (all) => (start, end) => all.slice(start, end),
  cell: (value) => (value instanceof Uint8Array ? binaryOf(value) : undefined),
  column: (cells) => strings(cells, String),
};

/** @type {Codec<bigint>} */
const bigint = {
  reader: (all) => numbers(all, (view, start) => view.getBigInt64(start, true)),
  cell: (value) =>
    typeof value === "bigint" && value === BigInt.asIntN(64, value) ? value : undefined,
  column: (cells) => packed(new BigInt64Array(cells)),
};

/** @type {Codec<bigint>} */
const int = {
  reader: (all) => numbers(all, (view, start) => exact(view.getBigInt64(start, true))),
  cell: (value) => (Number.isSafeInteger(value) ? BigInt(Number(value)) : undefined),
  column: bigint.column,
};

/** @type {Codec<number>} */
const float = {
  reader: (all) => numbers(all, (view, start) => view.getFloat64(start, true)),
  cell: (value) => (typeof value === "number" ? value : undefined),
  column: (cells) => packed(new Float64Array(cells)),
};

const CODECS = new Map(Object.entries({ text, json, bytes, bigint, int, float }));

/** @param {Kind} kind */
export function codecOf(kind) {
  const codec = CODECS.get(String(kind).replace(/ desc$/, ""));
  if (!codec)
    throw new TypeError(`a field is one of ${[...CODECS.keys()].join(", ")}, not ${kind}`);
  return /** @type {Codec<unknown>} */ (codec);
}

/** @type {(part: Part) => readonly Kind[]} */
export const fieldsOf = (part) => (typeof part === "string" ? [part] : (part ?? []));

/** @type {(shape: Shape) => Schema} */
export function schemaOf(shape) {
  if (typeof shape !== "object") {
    throw new TypeError(`the kinds of the rows come first, as in { key: "text", value: "int" }`);
  }
  const kinds = (/** @type {Part} */ part) =>
    fieldsOf(part).map((kind) => (codecOf(kind) === bigint ? kind.replace("big", "") : kind));
  return { key: kinds(shape.key), value: kinds(shape.value) };
}

/**
 * The key or the value of each row, whose fields start at `first`.
 * @type {(part: Part, batch: Batch, rows: number, first?: number) => unknown[]}
 */
export function readPart(part, { bytes, spans, width }, rows, first = 0) {
  const columns = fieldsOf(part).map((kind, field) => {
    const read = codecOf(kind).reader(bytes);
    const column = [];
    for (let at = 2 * (first + field); at < spans.length; at += 2 * width) {
      column.push(read(spans[at], spans[at + 1]));
    }
    return column;
  });
  if (typeof part === "string") return columns[0];
  return Array.from({ length: rows }, (_, row) => part && columns.map((column) => column[row]));
}

/** @type {(shape: Shape, batch: Batch) => unknown[]} */
export function readRows({ key, value }, batch) {
  const rows = batch.spans.length / 2 / batch.width;
  const keys = readPart(key, batch, rows);
  if (value === undefined) return keys;
  const values = readPart(value, batch, rows, fieldsOf(key).length);
  return keys.map((each, row) => [each, values[row]]);
}

/** @param {bigint} integer */
export function exact(integer) {
  const number = Number(integer);
  if (Number.isSafeInteger(number)) return number;
  throw new Fatal(`${show(integer)} is too large for a number; declare its field as "bigint"`);
}

/** @type {(bytes: Uint8Array, read: (view: DataView, at: number) => unknown) => (at: number) => unknown} */
function numbers(bytes, read) {
  return read.bind(null, new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
}

/** @type {(cells: BigInt64Array | Float64Array) => Cells} */
function packed(cells) {
  return { tag: "numbers", val: binaryOf(new Uint8Array(cells.buffer)) };
}

/** @type {(cells: string[], toBinary: (cell: string) => string) => Cells} */
function strings(cells, toBinary) {
  return cells.join("").includes("\0")
    ? { tag: "separate", val: cells.map(toBinary) }
    : { tag: "joined", val: toBinary(cells.join("\0")) };
}
