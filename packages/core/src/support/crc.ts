// CRC-32 is linear, so a checksum that is known need not be computed from the bytes again. See zlib's crc32_combine,
// which Node does not offer. Polynomials have their lowest term in the highest bit.

const POLYNOMIAL = 0xedb88320;
const X_TO_THE_8 = 1 << 23;

/** What 1, 2, 4, ... bytes multiply the checksum before them by. */
const FACTORS = [X_TO_THE_8];
for (let factor = X_TO_THE_8; FACTORS.length < 32; FACTORS.push(factor)) factor = product(factor, factor);

function product(a: number, b: number): number {
  let sum = 0;
  for (let terms = a, shifted = b; terms !== 0; terms <<= 1) {
    sum ^= shifted & (terms >> 31);
    shifted = (shifted >>> 1) ^ (POLYNOMIAL & -(shifted & 1));
  }
  return sum;
}

/** The checksum of two runs of bytes end to end. It is also `crc32(second run, first)`. */
export function combineCrc32(first: number, second: number, secondLength: number): number {
  let shifted = first | 0;
  for (let bit = 0, rest = secondLength; rest > 0; bit++, rest >>>= 1) {
    if (rest & 1) shifted = product(FACTORS[bit] as number, shifted);
  }
  return (shifted ^ second) >>> 0;
}
