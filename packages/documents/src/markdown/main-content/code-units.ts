/** Up to this length, a call to Node costs more than it saves. */
const MAX_SHORT = 12;

const SHARED = new Uint16Array(1 << 14);
const SHARED_BYTES = Buffer.from(SHARED.buffer);

/** A page's strings have more inner forms than V8's caches hold, so it would look this up for each character. */
const { charCodeAt } = String.prototype;

/**
 * The UTF-16 code units of `text` and then two zeros, in an array that the next call overwrites. A page's strings are
 * slices, and `charCodeAt` finds its way through one again for each character, which is slower than this copy.
 */
export function codeUnitsOf(text: string): Uint16Array {
  const { length } = text;
  if (length + 2 > SHARED.length) {
    const units = new Uint16Array(length + 2);
    Buffer.from(units.buffer).write(text, 'utf16le');
    return units;
  }
  if (length > MAX_SHORT) SHARED_BYTES.write(text, 'utf16le');
  else for (let index = 0; index < length; index++) SHARED[index] = charCodeAt.call(text, index);
  SHARED[length] = 0;
  SHARED[length + 1] = 0;
  return SHARED;
}
