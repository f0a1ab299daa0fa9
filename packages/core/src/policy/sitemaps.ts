import { hopsOf, type Rank, rankOf, Tier, tierOf } from '../model/entry.ts';
import type { Lease } from '../model/lease.ts';
import type { Answer, Redirect, Sitemap } from '../model/outcome.ts';
import { originOf, parseUrl, pathOf, type Url } from '../model/url.ts';
import { type Found, type Recorded, unanswered } from '../model/verdict.ts';
import { fromRedirect, type Rules } from './discovery.ts';

const MAX_NESTING = 5;
/** An index's first sitemaps, which are read at once. Each later group is twice as large as the one before. */
const FIRST_GROUP_SIZE = 10;
/** Tried in turn when robots.txt names no sitemap. After the first come those of Yoast, Astro and Gatsby, and WordPress. */
const USUAL_PATHS = [
  '/sitemap.xml',
  '/sitemap_index.xml',
  '/sitemap-index.xml',
  '/wp-sitemap.xml',
  '/sitemap.xml.gz',
  '/sitemap.txt',
];

/** A sitemap that came from a seed gives seeds; any other gives orphans, which wait for the linked pages. */
export function fromSitemap(lease: Lease, sitemap: Sitemap, { scope, filter }: Rules): Recorded {
  const listed = filter.cleanAll(sitemap.pages);
  const inside = listed.filter((url) => scope.contains(url));
  const wanted = inside.filter((url) => filter.includes(url) && !filter.excludes(url));
  const pages = { urls: wanted, rank: pageRankOf(lease), sitemap: false, from: lease.url, note: {}, counted: false };
  const nesting = (lease.note.nesting ?? 0) + 1;
  const tooDeep = sitemap.sitemaps.length > 0 && nesting > MAX_NESTING;
  const children = tooDeep ? [] : sitemap.sitemaps.filter((url) => filter.wantsSitemap(url));
  const counts = {
    'sitemaps:read': 1,
    'sitemaps:cut': Number(sitemap.cut || tooDeep),
    'sitemaps:outOfScope': listed.length - inside.length,
  };
  return { kind: 'record', found: [pages, ...inGroups(lease, children, nesting)], counts };
}

function nextRank({ rank }: Lease): Rank {
  return rankOf(tierOf(rank), 0, hopsOf(rank) + 1);
}

function pageRankOf(lease: Lease): Rank {
  return tierOf(lease.rank) === Tier.sitemap ? rankOf(Tier.orphan, 0, 0) : nextRank(lease);
}

/**
 * An index's sitemaps. Each group ranks after the pages that the group before it lists, so once a page limit is reached
 * the later groups are not read. They stay queued for a run with a higher limit.
 */
function inGroups(index: Lease, sitemaps: Url[], nesting: number): Found[] {
  const pageRank = pageRankOf(index);
  const groups: Found[] = [];
  for (let start = 0, size = FIRST_GROUP_SIZE; start < sitemaps.length; start += size, size *= 2) {
    const rank = start === 0 ? nextRank(index) : rankOf(tierOf(pageRank), 0, hopsOf(pageRank) + 2 * groups.length);
    const urls = sitemaps.slice(start, start + size);
    groups.push({ urls, rank, sitemap: true, from: index.url, note: { nesting }, counted: false });
  }
  return groups;
}

/** The sitemaps of a URL's origin: those that its robots.txt names, else the first of the usual paths. */
export function siteSitemaps(url: Url, named: string[], { filter }: Rules): Found {
  const urls = (named.length > 0 ? named : USUAL_PATHS.slice(0, 1))
    .map((text) => parseUrl(text, originOf(url)))
    .filter((sitemap): sitemap is Url => sitemap !== undefined && filter.wantsSitemap(sitemap));
  const note = named.length > 0 ? {} : { isGuess: true as const };
  return { urls, rank: rankOf(Tier.sitemap, 0, 0), sitemap: true, from: null, note, counted: false };
}

/** The verdict on a sitemap's URL that answered with something else. */
export function fromMissingSitemap(lease: Lease, outcome: Answer | Redirect, rules: Rules): Recorded {
  const next = lease.note.isGuess ? nextGuess(lease) : undefined;
  if (outcome.kind === 'redirect') {
    const { found, root } = fromRedirect(lease, outcome, rules);
    // Some sites send every unknown path to their home page.
    const isAbsent = next !== undefined && !/sitemap/i.test(outcome.to ?? '');
    return { kind: 'record', found: isAbsent ? [...found, next] : found, root };
  }
  // A server's error, or a 429, does not show that there is no sitemap here.
  if (!lease.note.isGuess || outcome.status >= 500 || outcome.status === 429) return unanswered(lease, 'failed', {});
  return next ? { kind: 'record', found: [next] } : { kind: 'record', found: [], counts: { 'sitemaps:absent': 1 } };
}

function nextGuess(lease: Lease): Found | undefined {
  const path = USUAL_PATHS[USUAL_PATHS.indexOf(pathOf(lease.url)) + 1];
  const url = path && parseUrl(path, lease.url);
  if (!url) return undefined;
  return { urls: [url], rank: nextRank(lease), sitemap: true, from: null, note: { isGuess: true }, counted: false };
}
