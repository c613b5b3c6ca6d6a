// Numbers and times, as people read them.

const GROUPED = new Intl.NumberFormat("en");
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number | bigint} value */
export const number = (value) => GROUPED.format(value);

/**
 * @param {number} value
 * @param {string} thing
 */
export const count = (value, thing) => `${number(value)} ${thing}${value === 1 ? "" : "s"}`;

/** @param {number} value */
export const copies = (value) => (value === 1 ? "1 copy" : `${value} copies`);

/** @param {string} time */
export const date = (time) => DATE.format(new Date(time));

/** Rounded down, so that 100% means all.
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => (whole ? `${Math.floor((100 * part) / whole)}%` : "–");

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.floor(Math.log2(bytes) / 10);
  return `${(bytes / 1024 ** power).toFixed(1)} ${"KMGTPE"[power - 1]}iB`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (seconds < 60) return `${Number((milliseconds / 1000).toPrecision(3))} s`;
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const [whole, rest] = hours
    ? [`${number(hours)} h`, minutes && `${minutes} min`]
    : [`${minutes} min`, seconds % 60 && `${seconds % 60} s`];
  return rest ? `${whole} ${rest}` : whole;
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);
