import { setImmediate as nextTurn } from 'node:timers/promises';
import { isGzip } from '../body/sniff.ts';
import { type Chunks, decompressed, peek, withoutCodings } from '../body/stream.ts';
import { decoderFor, sniffEncoding } from '../html/charset.ts';
import { type Entries, MAX_SITEMAP_BYTES } from './entries.ts';
import { isUrlList, textParser } from './text.ts';
import { xmlParser } from './xml.ts';

const MAX_GZIP_LAYERS = 3;
/** The most that is parsed in one turn of the event loop. */
const SLICE_BYTES = 64 * 1024;
const START_BYTES = 1024;
/** How far into an XML file its root may be. */
const MAX_PROLOG_BYTES = 256 * 1024;

/**
 * Streams a body into `entries`, and stops as soon as it is full or plainly no sitemap. `named` says that something
 * called the file a sitemap. Gives the bytes read, after decompression.
 */
export async function readSitemap(wire: Chunks, codings: string[], named: boolean, entries: Entries): Promise<number> {
  let [start, chunks] = await peek(await withoutCodings(wire, codings), START_BYTES);
  for (let layer = 0; layer < MAX_GZIP_LAYERS && isGzip(start); layer++) {
    [start, chunks] = await peek(decompressed(chunks, 'gzip'), START_BYTES);
  }

  // The protocol demands UTF-8, so only a byte order mark or an XML declaration says otherwise.
  const declared = /^\s*<\?xml[^>]*encoding=["']([\w-]+)/.exec(start.toString('latin1', 0, 200))?.[1]?.toLowerCase();
  const encoding = sniffEncoding(start, declared === undefined || declared.startsWith('utf') ? 'utf-8' : declared);
  const opening = decoderFor(encoding).write(start.subarray(0, START_BYTES));
  const isXml = /^\s*(?:<|$)/.test(opening);
  if (!isXml) entries.recognised = isUrlList(opening, named);

  const parser = isXml ? xmlParser(entries) : textParser(entries);
  const decoder = decoderFor(encoding);
  let bytes = 0;
  for await (const chunk of inSlices(chunks)) {
    if (!entries.done) parser.write(decoder.write(chunk.subarray(0, MAX_SITEMAP_BYTES - bytes)));
    bytes += chunk.length;
    if (bytes > MAX_PROLOG_BYTES) entries.recognised ??= false;
    if (bytes > MAX_SITEMAP_BYTES) entries.sitemap.cut = true;
    await entries.reserveMemory();
    if (entries.done) return bytes;
  }
  parser.end();
  return bytes;
}

async function* inSlices(chunks: Chunks): Chunks {
  let sinceTurn = 0;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
      if (sinceTurn >= SLICE_BYTES) {
        sinceTurn = 0;
        await nextTurn();
      }
      const slice = chunk.subarray(at, at + SLICE_BYTES);
      sinceTurn += slice.length;
      yield slice;
    }
  }
}
