import { type HostHealth, STREAK } from '../model/host-health.ts';
import type { Lease } from '../model/lease.ts';
import type { Answer, Link, Outcome, Redirect, ScannedPage } from '../model/outcome.ts';
import { cleanFacts, withAlternates } from '../model/page-facts.ts';
import { copyStepFields, type StepFields } from '../model/steps.ts';
import type { Url } from '../model/url.ts';
import { type Recorded, unanswered, type Verdict, visitOf } from '../model/verdict.ts';
import type { Visit } from '../model/visit.ts';
import type { RobotsRecord } from '../seams/frontier.ts';
import type { Processed } from '../seams/processor.ts';
import type { RenderFacts } from '../seams/render.ts';
import type { Stored } from '../seams/sink.ts';
import { actsAsUser, fromPage, fromRedirect, fromStyleSheet, guardsSession, type Rules } from './discovery.ts';
import { isTrap, rewriteLinks } from './link-filter.ts';
import { backoffMs, isThrottle, isTransient, MAX_LOSSES, MAX_REDIRECTS, MAX_THROTTLES } from './retry-policy.ts';
import { robotsAllow } from './robots.ts';
import { withoutSessionId } from './session-ids.ts';
import { fromMissingSitemap, fromSitemap, siteSitemaps } from './sitemaps.ts';
import { isActionUrl } from './traps/action.ts';
import { isGrowingQuery } from './traps/growing-query.ts';
import { isLogoutUrl } from './traps/logout.ts';
import { withoutTokens } from './url-noise.ts';

export interface Attempt {
  outcome: Outcome;
  ms: number;
  fetchedAt: string;
  /** After a cookie bounce. */
  finalUrl?: Url;
  rendering?: RenderFacts;
  /** The values of the site's cookies, by which a session id in a link is known. */
  cookieValues?: string[];
  /** For a 304: when the response that still holds was fetched. */
  revisitOf?: string;
  /** The `markdownHash` of a text that the dataset has for this page already. */
  keptHash?: string;
  /** As in `ProcessJob`. */
  untrimmedHash?: string;
}

/** What a page's line gets from the processor and the sink. */
export type Kept = StepFields & Pick<Processed, 'links' | 'handlerError'> & Stored;

const RETRIED = { retries: 1 };
const SHELL = { shells: 1 };

/** The verdict on a lease that needs no request, if it is one. */
export function judgeWithoutRequest(lease: Lease, rules: Rules): Recorded | undefined {
  const { seed, chain, skip } = lease.note;
  if (lease.losses >= MAX_LOSSES) return unanswered(lease, 'failed', { reason: 'worker-lost' });
  if (chain !== undefined && chain.length > MAX_REDIRECTS)
    return unanswered(lease, 'skipped', { reason: 'redirect-limit' });
  if (seed) return undefined;
  if (!lease.sitemap && rules.filter.excludes(lease.url)) return { kind: 'record', found: [] };
  if (isTrap(lease.url)) return unanswered(lease, 'skipped', { reason: 'trap' });
  if (actsAsUser(lease.url, rules) && (skip === 'action' || isActionUrl(lease.url))) {
    const isLogout = isLogoutUrl(lease.url);
    if (!isLogout || !rules.settings.noTrapRules)
      return unanswered(lease, 'skipped', { reason: isLogout ? 'logout' : 'action' });
  }
  if (rules.settings.noTrapRules) return undefined;
  if (guardsSession(lease.url, rules) && (skip === 'logout' || isLogoutUrl(lease.url))) {
    return unanswered(lease, 'skipped', { reason: 'logout' });
  }
  if (skip === 'calendar') return unanswered(lease, 'skipped', { reason: 'trap', detail: 'a calendar without end' });
  if (!isGrowingQuery(lease.url, lease.from)) return undefined;
  return unanswered(lease, 'skipped', { reason: 'trap', detail: 'a query that keeps growing' });
}

/** The verdict on a lease that robots.txt, or the lack of it, forbids. */
export function judgeRobots(lease: Lease, record: RobotsRecord): Recorded | undefined {
  switch (record.kind) {
    case 'rules':
      return robotsAllow(record.rules, lease.url) ? undefined : unanswered(lease, 'skipped', { reason: 'robots' });
    case 'unreachable':
      return unanswered(lease, 'skipped', { reason: 'robots-unreachable', detail: record.detail });
    case 'private-address':
      return unanswered(lease, 'skipped', { reason: 'private-address' });
    case 'failed':
      return unanswered(lease, 'failed', { reason: record.reason, detail: record.detail, attempts: record.attempts });
  }
}

/** `verdict`, which also queues its origin's sitemaps. A redirect leaves that to its target, which may be elsewhere. */
export function withSiteSitemaps(verdict: Verdict, robots: RobotsRecord, rules: Rules): Verdict {
  if (verdict.kind !== 'record' || verdict.visit === undefined || verdict.visit.outcome === 'redirect') return verdict;
  if (robots.kind !== 'rules' && !rules.settings.ignoreRobots) return verdict;
  const named = robots.kind === 'rules' ? robots.rules.sitemaps : [];
  return { ...verdict, found: [...verdict.found, siteSitemaps(verdict.visit.url, named, rules)] };
}

/** One more 429 would make the URL `throttled`. */
export function isLastThrottle({ note }: Lease): boolean {
  return note.throttles === MAX_THROTTLES - 1;
}

/** Another try for a failure that may pass, while `--retries` lasts. */
export function judgeRetry({ note }: Lease, outcome: Outcome, { settings }: Rules): Verdict | undefined {
  const attempts = (note.attempts ?? 0) + 1;
  const failures = attempts - (note.throttles ?? 0);
  if (!isTransient(outcome) || failures > settings.retries) return undefined;
  return { kind: 'retry', afterMs: backoffMs(failures), note: { ...note, attempts }, counts: RETRIED };
}

/** Another try after a 429, unless it was the tenth on a host that answers others. */
export function judgeThrottle({ note }: Lease, health: HostHealth, hostAnswered: boolean): Verdict | undefined {
  const recoveries = note.recoveries ?? health.recoveries;
  const refusesAll = hostAnswered && health.refused.length >= STREAK && health.recoveries === recoveries;
  const tries = refusesAll ? 0 : 1;
  const throttles = (note.throttles ?? 0) + tries;
  if (throttles >= MAX_THROTTLES) return undefined;
  const attempts = (note.attempts ?? 0) + tries;
  return {
    kind: 'retry',
    afterMs: afterPause(health.pausedUntil - health.pausedAt),
    note: { ...note, attempts, throttles, recoveries },
    counts: RETRIED,
  };
}

/** The host was down or refused everything, so none of the URL's tries count. */
export function refund({ note }: Lease, pausedMs: number): Verdict {
  const { attempts, throttles, ...rest } = note;
  return { kind: 'retry', afterMs: afterPause(pausedMs), note: rest, counts: RETRIED };
}

// A little after the pause, so that other URLs go first and show whether the host or the URL is at fault.
function afterPause(pausedMs: number): number {
  return pausedMs + 100;
}

/** The last word on a lease. */
export function judge(lease: Lease, attempt: Attempt, kept: Kept | undefined, rules: Rules): Recorded {
  const { outcome, ms, fetchedAt } = attempt;
  const attempts = (lease.note.attempts ?? 0) + 1;
  if (outcome.kind === 'private-address') return unanswered(lease, 'skipped', { reason: 'private-address' });
  if (outcome.kind === 'failed') {
    const { reason, detail } = outcome;
    const status = reason === 'challenge' ? outcome.status : undefined;
    return unanswered(lease, 'failed', { attempts, status, reason, detail, ms, fetchedAt, warc: kept?.warc });
  }
  if (outcome.kind === 'answer' && outcome.sitemap) return fromSitemap(lease, outcome.sitemap, rules);
  if (lease.sitemap) return fromMissingSitemap(lease, outcome, rules);

  const visit = visitOf(lease, outcomeOf(outcome), attempts);
  visit.status = outcome.status;
  visit.contentType = outcome.contentType;
  visit.bytes = outcome.bytes;
  visit.ms = ms;
  visit.fetchedAt = fetchedAt;
  if (kept?.warc !== undefined) visit.warc = kept.warc;
  if (attempt.finalUrl !== undefined) visit.finalUrl = attempt.finalUrl;
  if (attempt.rendering !== undefined) Object.assign(visit, attempt.rendering);
  if (outcome.kind === 'redirect') {
    visit.location = outcome.to;
    if (rules.settings.audit) visit.locationFragment = outcome.fragment;
    return { kind: 'record', visit, ...fromRedirect(lease, outcome, rules) };
  }
  if (visit.outcome === 'ok') {
    visit.etag = outcome.etag;
    visit.lastModified = outcome.lastModified;
    if (outcome.fileHash !== undefined) visit.fileHash = outcome.fileHash;
  }
  if (outcome.assets !== undefined) {
    const assets = rules.filter.cleanAll(outcome.assets);
    if (assets.length > 0) visit.assets = assets;
    return { kind: 'record', visit, found: fromStyleSheet(lease, assets, rules) };
  }
  const unread = outcome.unread ?? kept?.unread;
  if (unread !== undefined) visit.unread = unread;
  if (outcome.page === undefined) return { kind: 'record', visit, found: [] };
  const page = withCleanUrls(kept?.links ? { ...outcome.page, links: kept.links } : outcome.page, attempt, rules);
  describePage(visit, page, kept);
  if (kept?.audit !== undefined)
    visit.audit = cleanFacts(withAlternates(kept.audit, page.headerAlternates), rules.filter);
  if (page.shell && rules.settings.render === 'off') visit.shell = true;
  const found = fromPage(lease, page, Number(fetchedAt.slice(0, 4)), rules);
  return { kind: 'record', visit, found, counts: visit.shell ? SHELL : undefined };
}

/** Without session ids and the parameters of `--drop-param`. */
function withCleanUrls(page: ScannedPage, { cookieValues }: Attempt, rules: Rules): ScannedPage {
  const { filter } = rules;
  let { links, assets, canonical } = page;
  if (cookieValues !== undefined) {
    const clean = (url: Url): Url => withoutSessionId(url, cookieValues);
    if (links.some(({ url }) => clean(url) !== url)) links = rewriteLinks(links, clean);
    assets = [...new Set(assets.map(clean))];
    canonical &&= clean(canonical);
  }
  links = filter.cleanLinks(links);
  if (filter.hasCredentials) links = withPlainLogouts(links, rules);
  else if (links.some(({ action }) => action)) links = withoutButtons(links);
  assets = filter.cleanAll(assets);
  canonical &&= filter.clean(canonical);
  const isClean = links === page.links && assets === page.assets && canonical === page.canonical;
  return isClean ? page : { ...page, links, assets, canonical };
}

/** What a script sends as POST or DELETE is a button, and its URL may well answer 404 to a GET. */
function withoutButtons(links: Link[]): Link[] {
  return links.filter(({ action }) => action !== 'method').map((link) => ({ ...link, action: undefined }));
}

/** A link that logs out or acts is never requested. With its token, each session would add a line and remove another. */
function withPlainLogouts(links: Link[], rules: Rules): Link[] {
  const plain = (url: Url): Url => {
    const clean = withoutTokens(url) as Url;
    return clean !== url && (isLogoutUrl(clean) || isActionUrl(clean)) && guardsSession(url, rules) ? clean : url;
  };
  return links.some(({ url }) => plain(url) !== url) ? rewriteLinks(links, plain) : links;
}

function outcomeOf(outcome: Answer | Redirect): Visit['outcome'] {
  if (outcome.kind === 'redirect') return 'redirect';
  if (outcome.status < 300) return 'ok';
  return isThrottle(outcome) ? 'throttled' : 'http-error';
}

function describePage(visit: Visit, page: ScannedPage, kept: Kept | undefined): void {
  const { links, assets } = page;
  // A file that could not be read has no title, as against an empty one.
  if (page.title !== '' || kept?.unread === undefined) visit.title = page.title;
  visit.hash = page.hash;
  if (page.noindex) visit.noindex = true;
  if (page.soft404) visit.soft404 = true;
  if (page.nofollow) visit.nofollow = true;
  if (page.canonical !== undefined) visit.canonical = page.canonical;
  if (kept !== undefined) {
    copyStepFields(kept, visit);
    visit.handlerError = kept.handlerError;
    visit.markdown = kept.markdown;
    if (kept.screenshot !== undefined) visit.screenshot = kept.screenshot;
  }
  if (page.linksCut) visit.linksCut = true;
  if (assets.length > 0) visit.assets = assets;
  visit.links = links;
}
