// Counts how a round lost each site's last good pages. core/src/policy/holds.ts judges the counts.

import {
  type BaselineLine,
  causeOfHold,
  emptyTally,
  type HeldSite,
  hasLostItsText,
  isGoodPage,
  isUnverified,
  judgedSiteOf,
  type Loss,
  lostPagesOf,
  type SiteTally,
  type Url,
  type Visit,
} from '@trawl/core';
import { repeat } from '@trawl/dataset';
import { KeyTable, TextSet } from '@trawl/dataset/scratch/key-table';
import { keyOf } from '@trawl/dataset/scratch/keys';
import type { PageCache } from '@trawl/dataset/scratch/paged-array';
import { endOf } from '../audit/edges.ts';
import { type Comparison, Fate } from './compare.ts';

export interface HoldFacts {
  round: number;
  heldBefore: HeldSite[];
  /** The baseline's pages were read with the same settings. If not, the user's new ones explain a loss of text. */
  isReadAlike: boolean;
  hasCredentials: boolean;
}

/** The best hash of a page's text that its line has. */
const textOf = ({ contentHash, markdownHash, textHash, fileHash, hash }: Visit): string | undefined =>
  contentHash ?? markdownHash ?? textHash ?? fileHash ?? hash;

/** Notices the pages that had different texts, and now have one. */
class MergedTexts {
  readonly #firstEarlier: KeyTable;
  readonly #merged: TextSet;

  constructor(cache: PageCache) {
    this.#firstEarlier = new KeyTable(cache);
    this.#merged = new TextSet(cache);
  }

  add(text: string, earlierText: string): void {
    const earlier = keyOf(earlierText);
    const first = this.#firstEarlier.get(keyOf(text));
    if (first < 0) this.#firstEarlier.set(keyOf(text), earlier);
    else if (first !== earlier) this.#merged.add(text);
  }

  has(text: string): boolean {
    return this.#merged.has(text);
  }
}

/** What a visitor of a good page's URL gets now, after any redirects. */
interface Answer {
  earlier: BaselineLine;
  /** Missing where a redirect leads out of the crawl. */
  page?: Visit;
  /** Equal for answers of one site that show the same. */
  text?: string;
}

function answerOf({ after }: Comparison, earlier: BaselineLine): Answer {
  const end = endOf(after, earlier.url);
  const page = end?.outcome === 'redirect' ? undefined : end;
  // A sign-in page elsewhere has the way back in its query.
  const text = page === undefined ? end?.location?.split('?')[0] : textOf(page);
  return { earlier, page, text: text && `${judgedSiteOf(earlier.url)} ${text}` };
}

function linksIntoSite({ links = [] }: Visit, site: string): number {
  return links.filter(({ url }) => judgedSiteOf(url) === site).length;
}

/** A start page that was the way into its site, and leads nowhere now. */
function isDeadEnd({ before, after }: Comparison, { earlier, page }: Answer): boolean {
  if (earlier.depth !== 0) return false;
  const site = judgedSiteOf(earlier.url);
  const linksNow = page === undefined ? 0 : linksIntoSite(after.find(page.url) as Visit, site);
  const linksBefore = linksIntoSite(before.find(earlier.url) as Visit, site);
  return linksBefore >= 2 && linksNow <= 1 && linksNow < linksBefore - 1;
}

function lossOf(
  comparison: Comparison,
  answer: Answer,
  merged: MergedTexts,
  { isReadAlike, hasCredentials }: HoldFacts,
): Loss | undefined {
  const { earlier, page, text } = answer;
  if (page !== undefined) {
    if (isUnverified(page)) return 'failed';
    if (page.outcome !== 'ok' || page.soft404) return 'vanished';
    if (textOf(page) === textOf(earlier)) return undefined;
    // A line without `words` was not searched for a form, and many sites have one on every page.
    const hadNoForm = !earlier.passwordForm && (earlier.words !== undefined || merged.has(text ?? ''));
    if (page.passwordForm && hadNoForm) return 'login';
  }
  // The form of a sign-in page that is excluded or on another site is never seen.
  if (hasCredentials && page === undefined && merged.has(text ?? '')) return 'login';
  const isEmptiedBySettings = !isReadAlike && page?.words === 0;
  if (text !== undefined && merged.has(text) && !isEmptiedBySettings) return 'same-text';
  const isEmptied =
    (isReadAlike && page !== undefined && hasLostItsText(earlier, page)) || isDeadEnd(comparison, answer);
  return isEmptied ? 'emptied' : undefined;
}

async function tallySites(comparison: Comparison, facts: HoldFacts): Promise<Map<string, SiteTally>> {
  const { before, after, fates } = comparison;
  const tallies = new Map<string, SiteTally>();
  function tallyOf(url: Url): SiteTally {
    const tally = tallies.get(judgedSiteOf(url)) ?? emptyTally();
    tallies.set(judgedSiteOf(url), tally);
    return tally;
  }
  function count(url: Url, loss?: Loss): void {
    const tally = tallyOf(url);
    tally.pages++;
    if (loss !== undefined) tally[loss]++;
  }

  const merged = new MergedTexts(after.cache);
  const addedTexts = new TextSet(after.cache);
  const isChanged = before.emptyColumn();
  await repeat(after.count, (line) => {
    const visit = after.head(line);
    const earlierLine = before.lineOfKey(after.keyOfLine(line));
    if (earlierLine < 0 && addedTexts.add(textOf(visit) ?? '')) {
      if (isGoodPage(visit) && !visit.passwordForm) tallyOf(visit.url).added++;
    }
    if (fates.get(earlierLine) !== Fate.seen) return;
    if (visit.change === 'unchanged') {
      if (!isGoodPage(visit)) return;
      count(visit.url);
      tallyOf(visit.url).unchanged++;
      return;
    }
    const earlier = comparison.earlier(earlierLine);
    if (!isGoodPage(earlier)) return;
    isChanged.set(earlierLine, 1);
    const { text } = answerOf(comparison, earlier);
    if (text !== undefined) merged.add(text, textOf(earlier) ?? earlier.url);
  });

  const isRemovedBySettings = comparison.removedBySettings();
  await repeat(before.count, (line) => {
    const fate = fates.get(line);
    if (fate === Fate.unreached || (fate === Fate.seen && isChanged.get(line) === 0)) return;
    const earlier = comparison.earlier(line);
    const { url, failure, isUnreached } = earlier;
    if (!isGoodPage(earlier)) return;
    if (fate === Fate.seen) return count(url, lossOf(comparison, answerOf(comparison, earlier), merged, facts));
    if (fate === Fate.removed) {
      const hasMoved = textOf(earlier) !== undefined && addedTexts.has(textOf(earlier) as string);
      if (!isRemovedBySettings(line)) count(url, hasMoved ? undefined : 'vanished');
      return;
    }
    // A page that failed in a round that was believed is no news, and one that the user blocked is no fault of the site.
    if (failure || isUnreached || after.findHead(url)?.reason === 'blocked') return;
    count(url, fate === Fate.hidden ? 'hidden' : 'failed');
  });
  return tallies;
}

/** The sites whose round is not to be believed, the largest first, and the number of good pages that were judged. */
export async function findHeldSites(
  comparison: Comparison,
  facts: HoldFacts,
): Promise<{ held: HeldSite[]; pages: number }> {
  const firstRounds = new Map(facts.heldBefore.map(({ site, since }) => [site, since]));
  const held: HeldSite[] = [];
  let pages = 0;
  for (const [site, tally] of await tallySites(comparison, facts)) {
    if (tally.pages === 0) continue;
    pages += tally.pages;
    const cause = causeOfHold(tally, facts);
    const since = firstRounds.get(site) ?? facts.round;
    if (cause !== undefined) held.push({ site, cause, pages: tally.pages, lost: lostPagesOf(tally), since });
    firstRounds.delete(site);
  }
  // A round that says nothing of a held site, as under a page limit, does not end the hold.
  const silent = new Set<string>();
  for (const line of firstRounds.size > 0 ? comparison.linesWith(Fate.unreached) : []) {
    silent.add(judgedSiteOf(comparison.earlier(line).url));
  }
  held.push(...facts.heldBefore.filter(({ site }) => firstRounds.has(site) && silent.has(site)));
  return { held: held.sort((a, b) => b.pages - a.pages || (a.site < b.site ? -1 : 1)), pages };
}
