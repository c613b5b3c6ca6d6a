// What a job has counted, and its heaviest keys.

import { h } from "../dom.js";
import { number } from "../format.js";
import { bar, card, table } from "../parts.js";

/** @param {Job} job */
export function counters({ counters, summary, heavy_keys }) {
  const steps = summary?.steps ?? [];
  const totals = steps.flatMap(({ step, totals }) =>
    totals.map(([name, value]) => [h("span.path", {}, `${name} (step ${step})`), value]),
  );
  const own = [...counters.map(([name, value]) => row(name, BigInt(value))), ...totals];

  /** @type {Map<string, bigint>} */
  const builtIn = new Map();
  for (const [name, value] of steps.flatMap((step) => step.built_in)) {
    builtIn.set(name, (builtIn.get(name) ?? 0n) + BigInt(value));
  }
  const built = [...builtIn].map(([name, value]) => row(name, value));
  const keys = heavy_keys.map(([key, records]) => [
    h("code.path", {}, key),
    bar(records, heavy_keys[0][1]),
    number(records),
  ]);
  return [
    own.length > 0 && card("Counters", "The job's own", table(["Name", ">Value"], own)),
    built.length > 0 &&
      card("Built-in counters", "Over all steps", table(["Name", ">Value"], built)),
    keys.length > 0 && card("Heaviest keys", "At a reducer", table(["Key", "", ">Records"], keys)),
  ];
}

/**
 * @param {string} name
 * @param {bigint} value
 */
const row = (name, value) => [h("span.path", {}, name), number(value)];
