// UTF-8 by way of "binary" strings, which have a character for each byte. QuickJS has no text
// codecs, but it does all of these conversions natively.
//
// A byte that is not UTF-8 is read as a lone surrogate, U+DC80 to U+DCFF, and written as it was.

const NOT_ASCII = /[\x80-\uffff]/;
const CHARACTER_OR_STRAY_BYTE = new RegExp(
  [
    "[\xc2-\xdf][\x80-\xbf]",
    "(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]",
    "(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{2}",
    "[\x80-\xff]",
  ].join("|"),
  "g",
);

/** @param {string} text */
export const isAscii = (text) => !NOT_ASCII.test(text);

/** @param {Uint8Array} bytes */
export const binaryOf = (bytes) => atob(bytes.toBase64());

/** @param {string} binary */
export const bytesOf = (binary) => Uint8Array.fromBase64(btoa(binary));

/** @type {(binary: string) => string} */
export function decode(binary) {
  try {
    return decodeURIComponent(escape(binary));
  } catch {
    return binary.replace(CHARACTER_OR_STRAY_BYTE, (found) =>
      found.length > 1 ? decode(found) : String.fromCharCode(0xdc00 + found.charCodeAt(0)),
    );
  }
}

/** @param {string} text */
export const withoutByteOrderMark = (text) => text.replace(/^\ufeff/, "");

/** @type {(text: string) => string} */
export function encode(text) {
  if (isAscii(text)) return text;
  if (text.isWellFormed()) return unescape(encodeURIComponent(text));
  const pieces = text.split(/([\udc80-\udcff])/u);
  const binary = pieces.map((piece, at) =>
    at % 2 ? String.fromCharCode(piece.charCodeAt(0) - 0xdc00) : encode(piece.toWellFormed()),
  );
  return binary.join("");
}

/** @param {string} text */
export function words(text) {
  const pieces = text.replace(/[\t-\r]/g, " ").split(" ");
  return pieces.includes("") ? pieces.filter(Boolean) : pieces;
}
