import { authorityOf, Fingerprints, type Visit, withoutWww } from '@trawl/core';
import type { PagesFile } from '../pages/pages-file.ts';
import { Column, hashOf } from './columns.ts';

/** What a line's own answer means for a link to it. */
export const Kind = { fine: 0, redirect: 1, broken: 2, unverified: 3 } as const;

export interface Line {
  line: number;
  visit: Visit;
}

/** Finds any line of pages.jsonl by number or by URL, for 13 bytes a line, and 6 more after the first search. */
export class Lines {
  count = 0;
  readonly kinds = new Column(Uint8Array);
  readonly #pages: PagesFile;
  readonly #offsets = new Column(Float64Array);
  readonly #hashes = new Column(Int32Array);
  /** Open addressing; holds line numbers plus one. */
  #table: Uint32Array | undefined;
  readonly #crawledSites = new Fingerprints();
  #lastSite = '';

  constructor(pages: PagesFile) {
    this.#pages = pages;
  }

  add(visit: Visit, offset: number): number {
    this.#offsets.set(this.count, offset);
    this.#hashes.set(this.count, hashOf(visit.url));
    this.kinds.set(this.count, kindOf(visit, this.#isElsewhere(visit)));
    return this.count++;
  }

  /** A site's pages are settled before its assets, so an asset on a site with no page so far is another site's. */
  #isElsewhere({ url, external, asset }: Visit): boolean {
    if (external) return true;
    const site = withoutWww(authorityOf(url));
    if (asset) return this.#crawledSites.get(site) < 0;
    if (site !== this.#lastSite) this.#crawledSites.add(site);
    this.#lastSite = site;
    return false;
  }

  at(line: number): Visit {
    return this.#pages.headAt(this.#offsets.get(line));
  }

  find(url: string): Line | undefined {
    this.#table ??= this.#buildTable();
    const table = this.#table;
    const hash = hashOf(url);
    for (let slot = (hash >>> 0) % table.length; table[slot] !== 0; slot = (slot + 1) % table.length) {
      const line = (table[slot] ?? 0) - 1;
      const visit = this.#hashes.get(line) === hash ? this.at(line) : undefined;
      if (visit?.url === url) return { line, visit };
    }
    return undefined;
  }

  #buildTable(): Uint32Array {
    const table = new Uint32Array(Math.ceil(this.count * 1.5) + 1);
    for (let line = 0; line < this.count; line++) {
      let slot = (this.#hashes.get(line) >>> 0) % table.length;
      while (table[slot] !== 0) slot = (slot + 1) % table.length;
      table[slot] = line + 1;
    }
    return table;
  }
}

function kindOf({ outcome, reason, status }: Visit, elsewhere: boolean): number {
  if (outcome === 'redirect') return Kind.redirect;
  if (outcome !== 'http-error' && outcome !== 'failed') return Kind.fine;
  if (reason === 'too-large' || reason === 'worker-lost') return Kind.fine;
  // Other sites often turn crawlers away from pages that people can read.
  return elsewhere && (status === 401 || status === 403 || status === 999) ? Kind.unverified : Kind.broken;
}

/** `404`, `timeout` */
export function answerOf({ reason, status, outcome }: Visit): string {
  return reason ?? String(status ?? outcome);
}
