// Compressing a page costs more than all else that is done with it, and a gzipped one has been compressed already.
// So its deflate blocks go into the record's gzip member as they came, as in zlib's example gzjoin.c.
import { constants, crc32, deflateRawSync } from 'node:zlib';
import { combineCrc32 } from '@trawl/core';
import { lastBlockOf } from './deflate-blocks.ts';

const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3]);
const TRAILER_BYTES = 8;
const HAS_HEADER_CRC = 2;
const HAS_EXTRA = 4;
const HAS_NAME = 8;
const HAS_COMMENT = 16;
/** Positions in bits must fit 31 bits. */
const MAX_WIRE_BYTES = 128 * 1024 * 1024;

/**
 * One gzip member that inflates to `before`, `body` and a short `after`. `wire` is the gzip that zlib inflated to
 * `body`. Gives nothing unless that is one whole member, in blocks of a useful size.
 */
export function spliced(before: Buffer, body: Buffer, wire: Buffer, after: Buffer): Buffer | undefined {
  if (wire.length < GZIP_HEADER.length + TRAILER_BYTES || wire.length > MAX_WIRE_BYTES) return undefined;
  const rest = wire.subarray(headerLengthOf(wire));
  // A copy, with room for the walk to read past a stream that lacks its trailer.
  const stream = Buffer.concat([rest, Buffer.alloc(4)]);
  const last = lastBlockOf(stream);
  if (last === undefined || Math.ceil(last.end / 8) !== rest.length - TRAILER_BYTES) return undefined;

  // The block that was last no longer is. Right behind it come the three bits that begin a last, stored block.
  const blocks = stream.subarray(0, Math.ceil((last.end + 3) / 8));
  (blocks[last.start >> 3] as number) &= ~(1 << (last.start & 7));
  const endBit = 1 << (last.end & 7);
  blocks.fill(0, (last.end >> 3) + 1);
  blocks[last.end >> 3] = ((blocks[last.end >> 3] as number) & (endBit - 1)) | endBit;
  const afterLength = Buffer.alloc(4);
  afterLength.writeUInt16LE(after.length, 0);
  afterLength.writeUInt16LE(after.length ^ 0xffff, 2);

  const trailer = Buffer.alloc(TRAILER_BYTES);
  const bodyCrc = rest.readUInt32LE(rest.length - TRAILER_BYTES);
  trailer.writeUInt32LE(crc32(after, combineCrc32(crc32(before), bodyCrc, body.length)), 0);
  trailer.writeUInt32LE((before.length + body.length + after.length) >>> 0, 4);
  // A sync flush ends on a byte boundary, which the stored blocks among the page's rely on.
  const start = deflateRawSync(before, { finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 2048 });
  return Buffer.concat([GZIP_HEADER, start, blocks, afterLength, after, trailer]);
}

function headerLengthOf(wire: Buffer): number {
  const flags = wire[3] as number;
  let length = GZIP_HEADER.length;
  if (flags & HAS_EXTRA) length += 2 + wire.readUInt16LE(length);
  if (flags & HAS_NAME) length = wire.indexOf(0, length) + 1;
  if (flags & HAS_COMMENT) length = wire.indexOf(0, length) + 1;
  return flags & HAS_HEADER_CRC ? length + 2 : length;
}
