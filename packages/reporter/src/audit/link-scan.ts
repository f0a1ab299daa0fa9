import type { PagesFile } from '../pages/pages-file.ts';
import { hashOf } from './columns.ts';

const LINK_START = '{"url":"';
const PLAIN_LINK = /\{"url":"[^"\\]*","text":"(?:[^"\\]|\\.){0,2000}"/y;

/** A set of URLs that may answer yes wrongly, and can be asked about a stretch of JSON text. */
export class Suspects {
  readonly #bits: Uint8Array;

  constructor(expected: number) {
    this.#bits = new Uint8Array(2 ** Math.ceil(Math.log2(Math.min(Math.max(expected * 4, 1 << 16), 1 << 28))));
  }

  add(url: string): void {
    // As the scan will see it: JSON, read as Latin-1, up to the first quote.
    const spelled = Buffer.from(JSON.stringify(url)).toString('latin1');
    const hash = hashOf(spelled, 1, spelled.indexOf('"', 1));
    const byte = (hash >>> 3) & (this.#bits.length - 1);
    this.#bits[byte] = (this.#bits[byte] ?? 0) | (1 << (hash & 7));
  }

  mayHold(text: string, start: number, end: number): boolean {
    const hash = hashOf(text, start, end);
    return ((this.#bits[(hash >>> 3) & (this.#bits.length - 1)] ?? 0) & (1 << (hash & 7))) !== 0;
  }
}

/** Calls `use` for every link or asset that is a suspect, and for a few others. Most links are never parsed. */
export function scanLinks(
  pages: PagesFile,
  suspects: Suspects,
  use: (source: string, url: string, text: string | null) => void,
): Promise<void> {
  const isSuspect = (url: string): boolean => /[^ !#-[\]-~]/.test(url) || suspects.mayHold(url, 0, url.length);
  return pages.forEachLine((line, offset) => {
    const { visit, linksAt } = pages.head(line, offset);
    for (const url of visit.assets ?? []) if (isSuspect(url)) use(visit.url, url, null);
    const links = linksAt < 0 ? visit.links : (pick(line, linksAt, suspects) ?? pages.whole(line, offset).links);
    for (const { url, text } of links ?? []) if (isSuspect(url)) use(visit.url, url, text ?? '');
  });
}

/** Gives nothing when a suspect is not spelled in the usual way, and the whole line must be parsed. */
function pick(line: Buffer, linksAt: number, suspects: Suspects): { url: string; text: string }[] | undefined {
  const json = line.toString('latin1', linksAt);
  if (!json.startsWith(LINK_START) && !json.startsWith(']')) return undefined;
  const picked: { url: string; text: string }[] = [];
  for (let at = json.indexOf(LINK_START); at >= 0; ) {
    const end = json.indexOf('"', at + LINK_START.length);
    if (end < 0) return undefined;
    if (suspects.mayHold(json, at + LINK_START.length, end)) {
      PLAIN_LINK.lastIndex = at;
      if (!PLAIN_LINK.test(json)) return undefined;
      picked.push(JSON.parse(`${line.toString('utf8', linksAt + at, linksAt + PLAIN_LINK.lastIndex)}}`));
    }
    at = json.indexOf(LINK_START, end);
  }
  return picked;
}
