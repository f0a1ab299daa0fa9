import {
  type BaselineLine,
  type Difference,
  differencesFrom,
  hasRoundEnded,
  hostOf,
  isUnread,
  LinkFilter,
  type Plan,
  type Report,
  siteRule,
  type Url,
  type Visit,
} from '@trawl/core';
import { repeat } from '@trawl/dataset';
import { PagedArray } from '@trawl/dataset/scratch/paged-array';
import type { LineTable } from '../line-table/line-table.ts';

export interface ChangeRow {
  url: string;
  change: 'added' | 'changed' | 'removed';
  /** Empty unless the URL changed. */
  what: Difference[];
}

/** What the newer round shows of each line of the older. */
export const Fate = {
  /** It has a line that says what the URL now is. */
  seen: 0,
  /** It has no line, and the round was whole enough to show that nothing leads to it. */
  removed: 1,
  /** It has a line, but the page could not be read. */
  unread: 2,
  /** It has no line, since a limit of the user's ended the round. */
  unreached: 3,
  /** It has no line, since a page, a sitemap or a host on the way to it failed. */
  hidden: 4,
} as const;

/** How far the newer round got. Without its report, nothing is known to be removed. */
export interface Coverage {
  report?: Report;
  plan?: Plan;
  /** The hosts that were set aside as down. */
  parkedHosts?: string[];
}

function* targetsOf({ links = [], assets = [], location, canonical }: Visit): Generator<string> {
  for (const { url } of links) yield url;
  yield* assets;
  if (location !== undefined) yield location;
  if (canonical !== undefined) yield canonical;
}

/** A baseline and a round, side by side. */
export class Comparison {
  readonly before: LineTable;
  readonly after: LineTable;
  /** One `Fate` for each line of the baseline. */
  readonly fates: PagedArray;
  /** For a line that is missing: 1 if a page of the round still links to it, so that the settings kept it out. */
  readonly #isLinked: PagedArray;
  readonly #coverage: Coverage;
  readonly #filter: LinkFilter | undefined;

  static async of(before: LineTable, after: LineTable, coverage: Coverage): Promise<Comparison> {
    const comparison = new Comparison(before, after, coverage);
    await comparison.#matchLines();
    if (comparison.fates.some((fate) => fate === Fate.removed)) await comparison.#explainMissing();
    return comparison;
  }

  private constructor(before: LineTable, after: LineTable, coverage: Coverage) {
    this.before = before;
    this.after = after;
    this.fates = new PagedArray(before.cache);
    while (this.fates.length < before.count) this.fates.push(Fate.removed);
    this.#isLinked = before.emptyColumn();
    this.#coverage = coverage;
    this.#filter = coverage.plan && new LinkFilter(coverage.plan);
  }

  earlier(line: number): BaselineLine {
    return this.before.head(line);
  }

  /** A row for each URL that is added, changed or removed. With `isMarked`, the lines' own `change` is trusted. */
  *rows({ isMarked }: { isMarked: boolean }): Generator<ChangeRow> {
    for (let line = 0; line < this.after.count; line++) {
      const { url, change } = this.after.head(line);
      if (isMarked && change === 'unchanged') continue;
      const earlier = this.before.find(url);
      const what = earlier === undefined ? [] : differencesFrom(earlier, this.after.visit(line));
      if (earlier === undefined || what.length > 0) yield { url, change: earlier ? 'changed' : 'added', what };
    }
    for (const line of this.linesWith(Fate.removed)) yield { url: this.earlier(line).url, change: 'removed', what: [] };
  }

  /** The numbers of the baseline's lines that have this fate. */
  linesWith(fate: number): Iterable<number> {
    return this.fates.indexesOf((one) => one === fate);
  }

  /** Gives `fate` to every removed line that these lines led to, at any distance, since it may be there still. */
  spare(lines: PagedArray, fate: number): void {
    for (let line = lines.pop(); line !== undefined; line = lines.pop()) {
      for (const url of targetsOf(this.before.visit(line))) {
        const target = this.before.lineOf(url);
        if (this.fates.get(target) !== Fate.removed || this.#isKeptOut(url as Url)) continue;
        this.fates.set(target, fate);
        lines.push(target);
      }
    }
  }

  /** A test of whether a removed line is missing by the user's wish: the settings keep out it, or the way to it. */
  removedBySettings(): (line: number) => boolean {
    /** 0 while it is not known, and then 1 plus the answer. */
    const known = this.before.emptyColumn();
    return (first) => {
      const way = new Set<number>();
      let answer: boolean | undefined;
      for (let line = first; answer === undefined; ) {
        way.add(line);
        const { url, from } = this.earlier(line);
        const parent = from === null ? -1 : this.before.lineOf(from);
        if (from === null || this.#isLinked.get(line) === 1 || this.#isKeptOut(url)) answer = true;
        // A line whose `from` has no line came from a sitemap.
        else if (parent < 0) answer = this.#coverage.plan?.settings.sitemaps === false;
        else if (this.fates.get(parent) !== Fate.removed || way.has(parent)) answer = false;
        else if (known.get(parent) > 0) answer = known.get(parent) === 2;
        line = parent;
      }
      for (const line of way) if (line !== first) known.set(line, 1 + Number(answer));
      return answer;
    };
  }

  #isKeptOut(url: Url): boolean {
    const filter = this.#filter;
    return filter !== undefined && (filter.excludes(url) || filter.clean(url) !== url);
  }

  #matchLines(): Promise<void> {
    return repeat(this.after.count, (line) => {
      const earlier = this.before.lineOfKey(this.after.keyOfLine(line));
      if (earlier < 0) return;
      const visit = this.after.head(line);
      const mayBeUnread = visit.outcome !== 'ok' || (visit.handlerError ?? visit.unread) !== undefined;
      this.fates.set(earlier, mayBeUnread && isUnread(visit, this.earlier(earlier)) ? Fate.unread : Fate.seen);
    });
  }

  /** Leaves `removed` only the missing lines to which nothing can still lead. */
  async #explainMissing(): Promise<void> {
    const { report, parkedHosts = [] } = this.#coverage;
    if (report === undefined || !hasRoundEnded(report) || report.stoppedBy === 'max-pages' || report.dropped > 0) {
      for (const line of this.linesWith(Fate.removed)) this.fates.set(line, Fate.unreached);
      return;
    }
    const hasWaiting = report.state !== 'finished';
    await this.#markLinked({ byAnyPage: hasWaiting });
    const isAtLimit = await this.#siteLimitTest(report);
    const parked = new Set(parkedHosts);
    const mayBeLost = await this.#lostSitemapTest(report);
    const sources = { unreached: new PagedArray(this.before.cache), hidden: new PagedArray(this.before.cache) };
    for (const line of this.linesWith(Fate.unread)) sources.hidden.push(line);
    for (const line of this.linesWith(Fate.removed)) {
      const { url, from } = this.earlier(line);
      if (this.#isKeptOut(url) && from !== null) continue;
      const isFromSitemap = from !== null && this.before.lineOf(from) < 0;
      // A list of parked hosts may be cut short, so whatever else waits after an outage is taken to wait for it.
      const waits = hasWaiting && this.#isLinked.get(line) === 1;
      const waitsForHost = report.stoppedBy === 'host-down' && (waits || from === null || isFromSitemap);
      let fate: 'hidden' | 'unreached' | undefined;
      if (parked.has(hostOf(url)) || (isFromSitemap && mayBeLost(from))) fate = 'hidden';
      else if (waits || waitsForHost || isAtLimit(url)) fate = 'unreached';
      if (fate === undefined) continue;
      this.fates.set(line, Fate[fate]);
      sources[fate].push(line);
    }
    this.spare(sources.unreached, Fate.unreached);
    this.spare(sources.hidden, Fate.hidden);
  }

  /** Reading every link is slow, so unless URLs were left waiting, only the pages that led to a missing line are read. */
  async #markLinked({ byAnyPage }: { byAnyPage: boolean }): Promise<void> {
    const isWanted = this.after.emptyColumn();
    for (const line of byAnyPage ? [] : this.linesWith(Fate.removed)) {
      const parent = this.after.lineOf(this.earlier(line).from ?? '');
      if (parent >= 0) isWanted.set(parent, 1);
    }
    await repeat(this.after.count, (line) => {
      for (const url of byAnyPage || isWanted.get(line) === 1 ? targetsOf(this.after.visit(line)) : []) {
        const target = this.before.lineOf(url);
        if (target >= 0) this.#isLinked.set(target, 1);
      }
    });
  }

  /** A test of whether a sitemap may still list pages that the round did not get from it. */
  async #lostSitemapTest({ sitemaps: { failed, cut, absent } }: Report): Promise<(sitemap: Url) => boolean> {
    if (failed + cut > 0 || !absent) return () => failed + cut > 0;
    // Some site has no sitemap tonight. It is not one whose sitemap led to a page.
    const read = new Set<Url>();
    await repeat(this.after.count, (line) => {
      const { from } = this.after.head(line);
      if (from !== null && this.after.lineOf(from) < 0) read.add(from);
    });
    return (sitemap) => !read.has(sitemap);
  }

  /** A test of whether a URL's site has used up `--max-pages-per-site`. The other sites were crawled whole. */
  async #siteLimitTest({ state, stoppedBy }: Report): Promise<(url: Url) => boolean> {
    const settings = this.#coverage.plan?.settings;
    if (settings === undefined) return () => state !== 'finished' && stoppedBy !== 'depth';
    const { scope, maxPagesPerSite } = settings;
    if (state === 'finished' || maxPagesPerSite === null) return () => false;
    const siteOf = siteRule(scope);
    const counts = new Map<string, number>();
    await repeat(this.after.count, (line) => {
      const site = siteOf(hostOf(this.after.head(line).url));
      counts.set(site, (counts.get(site) ?? 0) + 1);
    });
    return (url) => (counts.get(siteOf(hostOf(url))) ?? 0) >= maxPagesPerSite;
  }
}
