import { randomUUID } from 'node:crypto';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import type { SiteOf } from '../policy/scope.ts';
import { encodeEntry, placeOf, type Rank } from './entry.ts';
import { KnownLinks } from './known-links.ts';
import type { Counts, Lease } from './lease.ts';
import { hostOf, type Url } from './url.ts';
import type { Found, Verdict } from './verdict.ts';
import { lineOf, type Visit } from './visit.ts';

/** New URLs that share a host and a rank. */
export interface Group {
  site: string;
  host: string;
  rank: Rank;
  sitemap: boolean;
  /** Whether one that is already known counts as a duplicate. */
  counted: boolean;
  entries: string[];
}

/** What one turn's verdicts do to its leases. */
export interface SettledLeases {
  /** Leases that are done with. */
  finished: string[];
  /** How many of those give their share of the page budget back. */
  refunds: number;
  again: { id: string; entry: string; losses: number; afterMs: number }[];
}

interface Root {
  site: string;
  /** As `rootOf` gives it. */
  text: string;
}

/** Verdicts, in the form that a store applies. */
export interface Batch {
  /** One for each turn, in order. */
  settled: SettledLeases[];
  groups: Group[];
  roots: Root[];
  counts: Counts;
  visits: Buffer | undefined;
  /** For `KnownLinks.learn`. */
  namespace: number;
  learnt: Map<string, Rank>;
}

/** A batch whose visits are still text, so that another thread can pack them. */
export type UnpackedBatch = Omit<Batch, 'visits'> & { lines: string };

export interface Settlement {
  lease: Lease;
  verdict: Verdict;
}

export function batchOf(turns: { settlements: Settlement[] }[], known: KnownLinks, siteOf: SiteOf): Batch {
  return withPackedVisits(unpackedBatchOf(turns, known, siteOf));
}

export function withPackedVisits({ lines, ...batch }: UnpackedBatch): Batch {
  return { ...batch, visits: lines === '' ? undefined : packBatch(lines) };
}

export function unpackedBatchOf(
  turns: { settlements: Settlement[] }[],
  known: KnownLinks,
  siteOf: SiteOf,
): UnpackedBatch {
  const builder = new BatchBuilder(known, siteOf);
  for (const { settlements } of turns) builder.addTurn(settlements);
  return builder.finish();
}

export function seedBatch(seeds: Url[], roots: string[], siteOf: SiteOf): Batch {
  const builder = new BatchBuilder(new KnownLinks(), siteOf);
  builder.add({ urls: seeds, rank: 0, sitemap: false, from: null, note: { seed: true }, counted: false });
  for (const root of roots) builder.addRoot(root);
  return withPackedVisits(builder.finish());
}

/** The counters that a line adds one to. */
export function countersOf({ outcome, depth, reason, status, handlerError }: Visit): string[] {
  const counters: string[] = [outcome];
  if (outcome !== 'skipped') counters.push(`depth:${depth ?? 'none'}`);
  if (reason !== undefined) counters.push(`reason:${reason}`);
  else if (status !== undefined) counters.push(`status:${status}`);
  if (handlerError !== undefined) counters.push('handlerErrors');
  return counters;
}

class BatchBuilder {
  readonly #known: KnownLinks;
  readonly #siteOf: SiteOf;
  readonly #groups = new Map<string, Group>();
  readonly #batch: UnpackedBatch;

  constructor(known: KnownLinks, siteOf: SiteOf) {
    this.#known = known;
    this.#siteOf = siteOf;
    this.#batch = {
      settled: [],
      groups: [],
      roots: [],
      counts: {},
      lines: '',
      namespace: known.namespace,
      learnt: new Map(),
    };
  }

  addTurn(settlements: Settlement[]): void {
    const settled: SettledLeases = { finished: [], refunds: 0, again: [] };
    for (const settlement of settlements) this.#settle(settlement, settled);
    this.#batch.settled.push(settled);
  }

  addRoot(text: string): void {
    this.#batch.roots.push({ site: this.#siteOf(hostOf(text.slice(1) as Url)), text });
  }

  #settle({ lease, verdict }: Settlement, settled: SettledLeases): void {
    for (const name in verdict.counts) this.#count(name, verdict.counts[name] as number);
    if (verdict.kind === 'retry') {
      const entry = encodeEntry({ ...lease, note: verdict.note }, placeOf(lease.url, lease.sitemap));
      settled.again.push({ id: lease.id, entry, losses: lease.losses, afterMs: Math.ceil(verdict.afterMs) });
      return;
    }
    settled.finished.push(lease.id);
    const { visit } = verdict;
    if (visit === undefined || visit.outcome === 'skipped') settled.refunds++;
    if (visit === undefined) {
      if (!lease.sitemap) this.#count('known', -1);
    } else {
      this.#batch.lines += lineOf(visit);
      for (const name of countersOf(visit)) this.#count(name, 1);
    }
    if (verdict.root !== undefined) this.addRoot(verdict.root);
    for (const found of verdict.found) this.add(found);
  }

  add({ urls, rank, sitemap, from, note, counted }: Found): void {
    const { learnt } = this.#batch;
    let duplicates = 0;
    for (const url of urls) {
      const key = sitemap ? `sitemap ${url}` : url;
      if (this.#known.holds(key, rank) || (learnt.get(key) ?? Number.POSITIVE_INFINITY) <= rank) {
        duplicates++;
        continue;
      }
      learnt.set(key, rank);
      const group = this.#group(hostOf(url), rank, sitemap, counted);
      group.entries.push(encodeEntry({ url, rank, sitemap, from, note }, placeOf(url, sitemap)));
    }
    if (counted && duplicates > 0) this.#count('duplicates', duplicates);
  }

  finish(): UnpackedBatch {
    this.#batch.groups = [...this.#groups.values()];
    return this.#batch;
  }

  #group(host: string, rank: Rank, sitemap: boolean, counted: boolean): Group {
    const key = `${host} ${rank} ${sitemap} ${counted}`;
    let group = this.#groups.get(key);
    if (group === undefined) {
      group = { site: this.#siteOf(host), host, rank, sitemap, counted, entries: [] };
      this.#groups.set(key, group);
    }
    return group;
  }

  #count(name: string, amount: number): void {
    this.#batch.counts[name] = (this.#batch.counts[name] ?? 0) + amount;
  }
}

export const BATCH_ID_LENGTH = 12;

/** A random id, then the text in Brotli, whose quality 1 is both faster and smaller here than deflate's level 1. */
export function packBatch(text: string): Buffer {
  const packed = brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
  return Buffer.concat([Buffer.from(randomUUID().slice(-BATCH_ID_LENGTH)), packed]);
}

export const batchId = (packed: Buffer): string => packed.toString('latin1', 0, BATCH_ID_LENGTH);
export const unpackBatch = (packed: Buffer): Buffer => brotliDecompressSync(packed.subarray(BATCH_ID_LENGTH));
