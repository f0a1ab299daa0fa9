import type { Link } from '@trawl/core';
import { KeyTable } from '@trawl/dataset/scratch/key-table';
import { forEachLinkKey, keyOf } from '@trawl/dataset/scratch/keys';
import { PagedArray } from '@trawl/dataset/scratch/paged-array';
import type { Inlink } from '../answers.ts';
import { Flag } from './columns.ts';
import type { LineTable } from './line-table.ts';

const PLAIN_LINK = /\{"url":"(?:[^"\\]|\\.)*","text":"(?:[^"\\]|\\.)*"(?:,"\w+":(?:true|"[^"\\]*"))*\}/y;
const MAX_PLAIN_LINK_BYTES = 2048;
/** A bit for each range of keys spares most links a look into a table that may be on disk. */
const FILTER_BITS_PER_TARGET = 64;
const MAX_FILTER_BITS = 2 ** 25;

/** The link that starts at `at` in a line, parsed alone. Missing if it is long, or not spelled as trawl writes it. */
function linkAt(line: Buffer, at: number): Link | undefined {
  PLAIN_LINK.lastIndex = 0;
  if (!PLAIN_LINK.test(line.toString('latin1', at, at + MAX_PLAIN_LINK_BYTES))) return undefined;
  return JSON.parse(line.toString('utf8', at, at + PLAIN_LINK.lastIndex));
}

/** Calls `use` for a line's redirect, then its links, then its assets, where the target's key is wanted. */
export function forEachLinkTo(
  index: LineTable,
  line: number,
  isWanted: (key: number) => boolean,
  use: (target: string, inlink: Inlink) => void,
): void {
  const bytes = index.bytes(line);
  const { visit, linksAt } = index.pages.head(bytes, index.offsetOf(line));
  const picked: (Link | undefined)[] = [];
  if (linksAt >= 0) forEachLinkKey(bytes, linksAt, (key, at) => isWanted(key) && picked.push(linkAt(bytes, at)));
  const parsed = picked.includes(undefined) ? index.visit(line).links : visit.links;
  const links = parsed?.filter(({ url }) => isWanted(keyOf(url))) ?? (picked as Link[]);

  const { url: source, location, assets = [] } = visit;
  if (location !== undefined && isWanted(keyOf(location))) use(location, { url: source, via: 'redirect' });
  for (const { url, text, nofollow } of links)
    use(url, { url: source, via: 'link', text, nofollow: nofollow ?? visit.nofollow });
  for (const url of assets) if (isWanted(keyOf(url))) use(url, { url: source, via: 'asset' });
}

/** Calls `use` for each link or asset that leads to one of the `targets`, by the numbers of both lines. Reads the whole file. */
export async function scanLinksTo(
  table: LineTable,
  targets: PagedArray,
  use: (source: number, target: number) => void,
): Promise<void> {
  if (targets.length === 0) return;
  const mask = Math.min(2 ** Math.ceil(Math.log2(targets.length * FILTER_BITS_PER_TARGET)), MAX_FILTER_BITS) - 1;
  const filter = new Uint8Array((mask + 1) / 8);
  const keys = new PagedArray(table.cache);
  for (const line of targets) {
    const key = table.keyOfLine(line);
    keys.push(key);
    (filter[(key & mask) >>> 3] as number) |= 1 << (key & 7);
  }
  const places = KeyTable.of(keys);
  const starts = table.column('linksAt');
  const flags = table.column('flags');
  let source = 0;
  const check = (key: number): void => {
    if (((filter[(key & mask) >>> 3] as number) & (1 << (key & 7))) === 0) return;
    const place = places.get(key);
    if (place >= 0) use(source, targets.get(place));
  };
  await table.pages.forEachLine((line, offset) => {
    const linksAt = starts.get(source);
    if (linksAt >= 0) forEachLinkKey(line, linksAt, check);
    if (linksAt < 0 || flags.get(source) & Flag.embeds) {
      const { links = [], assets = [] } = table.pages.head(line, offset).visit;
      for (const url of [...links.map((link) => link.url), ...assets]) check(keyOf(url));
    }
    source++;
  });
}
