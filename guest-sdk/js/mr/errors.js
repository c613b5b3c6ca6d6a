// What an author sees when a job fails.

/** Fails the job with a message alone. It is never a bad row. */
export class Fatal extends Error {}

/**
 * The usual stack trace, without the SDK's frames.
 * @param {unknown} error
 * @returns {string}
 */
export function describe(error) {
  if (error instanceof Fatal) return error.message.toWellFormed();
  if (!(error instanceof Error)) return show(error);
  const frames = (error.stack ?? "").split("\n").filter((frame) => /[( ]\/(?!mr\/)/.test(frame));
  const cause = error.cause === undefined ? [] : [`caused by ${describe(error.cause)}`];
  const lines = [
    String(error),
    ...frames.map((frame) => frame.replace(/([( ])\//, "$1")),
    ...cause,
  ];
  return lines.join("\n").toWellFormed();
}

/**
 * Any value, for a person to read.
 * @param {unknown} value
 */
export function show(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value).toWellFormed();
  try {
    return JSON.stringify(value, (_, member) => {
      if (member instanceof Map || member instanceof Set) return [...member];
      return typeof member === "bigint" ? `${member}n` : member;
    });
  } catch {
    return Object.prototype.toString.call(value);
  }
}
