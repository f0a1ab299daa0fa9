import { Readable } from 'node:stream';
import type { RawResponse } from '@trawl/core';
import { Refusal } from '../net/transport.ts';
import { decodeBody } from './codings.ts';
import { SNIFF_BYTES } from './sniff.ts';
import { withoutCodings } from './stream.ts';

/** Most pages give `SNIFF_BYTES` from this much, and deflate cannot expand it past `MAX_PREVIEW_BYTES`. */
const FIRST_PREFIX_BYTES = 960;
const MAX_PREVIEW_BYTES = 1024 * 1024;
const MAX_DEFLATE_RATIO = 1032;
/** A little above what HTML usually reaches, for codings that do not record the decoded size. */
const ASSUMED_RATIO = 8;

/** Enough of a body's decoded start to tell what it is. Undefined if even a short prefix expands past 1 MiB. */
export function decodedStart(wire: Buffer, codings: string[]): Buffer | undefined {
  if (codings.length === 0) return wire;
  try {
    for (let length = FIRST_PREFIX_BYTES; ; length *= 2) {
      const start = decodeBody(wire.subarray(0, length), codings, MAX_PREVIEW_BYTES, true);
      if (start.length >= SNIFF_BYTES || length >= wire.length) return start;
    }
  } catch (error) {
    if (error instanceof Refusal && error.reason === 'too-large') return undefined;
    throw error;
  }
}

/** The size of a body after decoding, without decoding it. */
export function estimateDecodedSize({ body, codings }: RawResponse, maxBytes: number): number {
  if (codings.length === 0) return body.length;
  let size = body.length * ASSUMED_RATIO;
  if (codings.length === 1 && codings[0]?.endsWith('gzip') && body.length >= 4) {
    // A gzip stream ends with its decoded size.
    const recorded = new DataView(body.buffer, body.byteOffset, body.length).getUint32(body.length - 4, true);
    if (recorded >= body.length / 2 && recorded <= body.length * MAX_DEFLATE_RATIO) size = recorded;
  }
  return Math.min(size, maxBytes);
}

/** Whether the start of a body already decodes to more than `limit`. It runs on zlib's threads and keeps no output. */
export async function decodesPast(wire: Buffer, codings: string[], limit: number): Promise<boolean> {
  let size = 0;
  try {
    for await (const chunk of await withoutCodings(Readable.from([wire]), codings)) {
      size += chunk.length;
      if (size > limit) return true;
    }
  } catch {
    // The start of a stream always stops short. Real damage is found when the whole body is decoded.
  }
  return false;
}
