import { crc32 } from 'node:zlib';
import { combineCrc32, type RawResponse } from '@trawl/core';

const GZIP_TRAILER_BYTES = 8;
/** Below this, reading half a body is quicker than deriving its checksum. */
const MIN_DERIVED_BYTES = 32 * 1024;

/**
 * It only tells pages apart, for under half of SHA-1's cost. Pages of one length that differ in one half alone would
 * have 32 bits between them, so the title goes into both halves.
 */
export function hashOf(raw: RawResponse, body: Buffer, title: string): string {
  const seed = crc32(title, body.length);
  const middle = body.length >> 1;
  const first = crc32(body.subarray(0, middle), seed);
  const whole = body.length < MIN_DERIVED_BYTES ? undefined : recordedCrc32(raw, body);
  // The seeded checksum of the whole combines those of the halves, so two of the three give the third.
  const second =
    whole === undefined
      ? crc32(body.subarray(middle), seed)
      : combineCrc32(first ^ seed, combineCrc32(seed, whole, body.length), body.length - middle);
  const hash = Buffer.allocUnsafe(8);
  hash.writeUInt32BE(first, 0);
  hash.writeUInt32BE(second, 4);
  return hash.toString('hex');
}

/** A gzip member ends with its checksum, which zlib has verified, and its size. */
function recordedCrc32({ codings, body: wire }: RawResponse, body: Buffer): number | undefined {
  if (codings.length !== 1 || codings[0] !== 'gzip' || wire.length < GZIP_TRAILER_BYTES) return undefined;
  const trailer = new DataView(wire.buffer, wire.byteOffset + wire.length - GZIP_TRAILER_BYTES);
  return trailer.getUint32(4, true) === body.length ? trailer.getUint32(0, true) : undefined;
}
