// JSON that keeps long integers, such as ids, which `JSON.parse` would round. Those are bigints.

const MANY_DIGITS = /\d{16}/;
const LONG_INTEGER = /^-?\d{16,}$/;

/** @type {(text: string) => unknown} */
export function parseJson(text) {
  if (!MANY_DIGITS.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source = "" }) =>
    LONG_INTEGER.test(source) && String(value) !== source ? BigInt(source) : value,
  );
}

/**
 * Nothing if JSON cannot hold the value.
 * @type {(value: unknown) => string | undefined}
 */
export function printJson(value) {
  // A replacer is slow, so only a value that fails without it gets one.
  return stringify(value) ?? stringify(value, spellBigint);
}

/** @type {(name: string, value: unknown) => unknown} */
const spellBigint = (_, value) => (typeof value === "bigint" ? JSON.rawJSON(`${value}`) : value);

/** @type {(value: unknown, replacer?: typeof spellBigint) => string | undefined} */
function stringify(value, replacer) {
  try {
    return JSON.stringify(value, replacer);
  } catch {
    return undefined;
  }
}
