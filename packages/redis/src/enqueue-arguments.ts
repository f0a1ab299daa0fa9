import { type Counts, type Group, rankText } from '@trawl/core';
import type { ScriptArgument } from './connection.ts';
import { digestOf } from './digests.ts';
import type { Parcel } from './parcels.ts';
import { MAX_BLOCK_ENTRIES } from './scripts.ts';

const MAX_SHARED_BYTES = 255;
/** As `LINK` in incoming.lua. */
const LINK_BYTES = 29;
const MEMBER_AT = 8;

/** How many bytes two entries share at one end. It stops at a character outside ASCII, which is several bytes. */
function sharedBytes(one: string, other: string, end: 'start' | 'end', most: number): number {
  const limit = Math.min(one.length, other.length, most);
  for (let shared = 0; shared < limit; shared++) {
    const code = one.charCodeAt(end === 'start' ? shared : one.length - 1 - shared);
    if (code > 127 || code !== other.charCodeAt(end === 'start' ? shared : other.length - 1 - shared)) return shared;
  }
  return limit;
}

const NON_ASCII = /[^\0-\x7f]/;
/** UTF-8, with a character for each byte. */
const bytesOf = (text: string): string => (NON_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text);
/** Little-endian. Latin-1 keeps only the low byte of each character. */
const uint32 = (number: number): string => String.fromCharCode(number, number >> 8, number >> 16, number >> 24);

/** A block as block.lua describes it, after its length. */
function blockOf([head = '', ...rest]: string[]): string {
  let block = rest.length > 0 ? `${bytesOf(head)}\n` : bytesOf(head);
  let previous = head;
  for (const entry of rest) {
    const start = sharedBytes(previous, entry, 'start', MAX_SHARED_BYTES);
    const end = sharedBytes(previous, entry, 'end', Math.min(MAX_SHARED_BYTES, entry.length - start));
    block += `${String.fromCharCode(start, end)}${bytesOf(entry.slice(start, entry.length - end))}\0`;
    previous = entry;
  }
  return uint32(block.length) + block;
}

/**
 * Three arguments for any number of entries, since ElastiCache Serverless takes at most 3,999 in a request.
 * Hashing, sorting and packing here spares Redis's one thread.
 */
function linkArguments(groups: Group[]): ScriptArgument[] {
  const links = Buffer.alloc(LINK_BYTES * groups.reduce((sum, { entries }) => sum + entries.length, 0));
  let blocks = '';
  let marks = '';
  let first = 0;
  for (const { entries } of groups) {
    const sorted = entries.map((entry, found) => ({ entry, found }));
    sorted.sort((one, other) => (one.entry < other.entry ? -1 : 1));
    for (const [index, { entry, found }] of sorted.entries()) {
      const { member, spread, mark } = digestOf(entry);
      const at = (first + found) * LINK_BYTES;
      links.writeUInt32LE(spread, links.writeUInt32LE(index + 1, at));
      links.write(member, at + MEMBER_AT, 'latin1');
      marks += mark;
    }
    for (let from = 0; from < sorted.length; from += MAX_BLOCK_ENTRIES) {
      blocks += blockOf(sorted.slice(from, from + MAX_BLOCK_ENTRIES).map(({ entry }) => entry));
    }
    first += entries.length;
  }
  return [Buffer.from(blocks, 'latin1'), links, Buffer.from(marks, 'latin1')];
}

interface Logged {
  counts?: Counts;
  visits?: Buffer;
  outbox?: Buffer;
}

/** The arguments of enqueue.lua. */
export function enqueueArguments(
  { groups, roots }: Parcel,
  { counts = {}, visits, outbox }: Logged = {},
): [named: object, rest: ScriptArgument[]] {
  const heads = groups.map(({ site, host, rank, sitemap, counted, entries }) => {
    // The script pays for each field that it decodes, so the usual values are left out.
    return {
      host,
      rank: rankText(rank),
      size: entries.length,
      site: site === host ? undefined : site,
      sitemap: sitemap || undefined,
      uncounted: !counted || undefined,
    };
  });
  return [{ groups: heads, roots, counts }, [visits ?? '', outbox ?? '', ...linkArguments(groups)]];
}
