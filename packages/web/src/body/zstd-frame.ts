const MAGIC = 0xfd2fb528;
const BLOCK_HEADER_BYTES = 3;
const RUN_LENGTH_BLOCK = 1;

/** Whether a zstd frame (RFC 8878) lacks its last block. Node decodes such a frame as far as it goes, with no error. */
export function zstdStopsShort(body: Buffer): boolean {
  if (body.length < 5) return true;
  if (body.readUInt32LE(0) !== MAGIC) return false;
  const descriptor = body.readUInt8(4);
  const isSingleSegment = (descriptor & 0x20) !== 0;
  const dictionaryIdBytes = [0, 1, 2, 4][descriptor & 3] as number;
  const contentSizeBytes = [isSingleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6] as number;
  let at = 5 + (isSingleSegment ? 0 : 1) + dictionaryIdBytes + contentSizeBytes;
  while (at + BLOCK_HEADER_BYTES <= body.length) {
    const header = body.readUIntLE(at, BLOCK_HEADER_BYTES);
    at += BLOCK_HEADER_BYTES + (((header >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : header >> 3);
    if (header & 1) return at > body.length;
  }
  return true;
}
