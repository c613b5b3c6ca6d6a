// What JavaScript's authors expect, and QuickJS leaves to its host.
import * as context from "mr:job/context@0.1.0";
import { show } from "./errors.js";
import { binaryOf, bytesOf, decode, encode, withoutByteOrderMark } from "./text.js";

// A module's top level runs as the job is built, when there is no log.
let isRunning = false;

/** @param {unknown[]} values */
function log(...values) {
  if (isRunning) context.log(values.map(show).join(" "));
}

class TextEncoder {
  encode(text = "") {
    return bytesOf(encode(text.toWellFormed()));
  }
}

class TextDecoder {
  constructor(encoding = "utf-8") {
    if (!/^utf-?8$/i.test(encoding)) throw new RangeError(`a job cannot decode ${encoding}`);
  }

  decode(bytes = new Uint8Array()) {
    return withoutByteOrderMark(decode(binaryOf(new Uint8Array(bytes)))).toWellFormed();
  }
}

const console = { log, info: log, warn: log, error: log, debug: log };
Object.assign(globalThis, { console, TextEncoder, TextDecoder });

let state = 0n;

// The engine's own would repeat in every task, since all start from one image of its memory.
// This is SplitMix64.
Math.random = () => {
  state = BigInt.asUintN(64, state + 0x9e3779b97f4a7c15n);
  let mixed = BigInt.asUintN(64, (state ^ (state >> 30n)) * 0xbf58476d1ce4e5b9n);
  mixed = BigInt.asUintN(64, (mixed ^ (mixed >> 27n)) * 0x94d049bb133111ebn);
  return Number((mixed ^ (mixed >> 31n)) >> 11n) / 2 ** 53;
};

/**
 * Called as the driver starts, and again as a task does.
 * @param {bigint} seed
 */
export function start(seed) {
  isRunning = true;
  state = seed;
}
