export * from './findings/finding.ts';
export * from './findings/table.ts';
export * from './model/batch.ts';
export * from './model/cookie.ts';
export {
  decodeEntry,
  depthOf,
  type Entry,
  FIRST_RANK_PAST_SEEDS,
  MAX_SITEMAPS,
  markOf,
  NO_DEPTH,
  placeIn,
  RANK_LENGTH,
  rankOf,
  rankText,
  SPARE_SITEMAPS,
  Tier,
  tierOf,
} from './model/entry.ts';
export * from './model/errors.ts';
export * from './model/file-types.ts';
export * from './model/host-health.ts';
export * from './model/known-links.ts';
export * from './model/lease.ts';
export * from './model/load.ts';
export * from './model/markdown-file.ts';
export * from './model/metadata.ts';
export {
  type Answer,
  type Captured,
  type FailReason,
  type Failure,
  type Header,
  isUnverifiable,
  type Link,
  type Outcome,
  type Overload,
  type RawResponse,
  type Redirect,
  type ScannedPage,
  type Sitemap,
  type Spool,
} from './model/outcome.ts';
export { type PageFacts, type Reference, reachesAnchor, withoutFragment } from './model/page-facts.ts';
export * from './model/plan.ts';
export * from './model/report.ts';
export * from './model/requeue.ts';
export * from './model/round.ts';
export * from './model/status.ts';
export * from './model/steps.ts';
export * from './model/stored-state.ts';
export * from './model/symptoms.ts';
export {
  authorityOf,
  hostOf,
  isHttps,
  MAX_URL_LENGTH,
  originOf,
  parseSeed,
  parseUrl,
  pathOf,
  type Seed,
  type Url,
  type UrlOptions,
  withoutQuery,
  withoutRoute,
  withoutWww,
} from './model/url.ts';
export { handBack, type Recorded, unanswered, type Verdict, visitDepth, visitOf } from './model/verdict.ts';
export * from './model/visit.ts';
export * from './model/visit-facts.ts';
export { ADVICE, inWords, limitToLift, maskedUrl, shellCommand, whyNoPage } from './policy/advice.ts';
export * from './policy/baseline.ts';
export * from './policy/binding-limit.ts';
export * from './policy/changes.ts';
export * from './policy/cookie-chain.ts';
export * from './policy/coverage.ts';
export type { Rules } from './policy/discovery.ts';
export * from './policy/holds.ts';
export * from './policy/host-patterns.ts';
export * from './policy/judge.ts';
export { LinkFilter } from './policy/link-filter.ts';
export * from './policy/refusals.ts';
export * from './policy/retry-filter.ts';
export { backoffMs, isThrottle, isTransient, MAX_LOSSES, MAX_THROTTLES, mayBeOutage } from './policy/retry-policy.ts';
export { contradictsLine, etagsToAskFor } from './policy/revalidation.ts';
export { agentToken, MAX_ROBOTS_BYTES, parseRobots, robotsAllow } from './policy/robots.ts';
export * from './policy/scope.ts';
export * from './policy/session-ids.ts';
export { isActionUrl } from './policy/traps/action.ts';
export { stepsThroughDates } from './policy/traps/calendar.ts';
export * from './policy/url-noise.ts';
export * from './seams/blob-store.ts';
export * from './seams/blocklist.ts';
export * from './seams/clock.ts';
export * from './seams/cookies.ts';
export * from './seams/frontier.ts';
export * from './seams/login.ts';
export * from './seams/observer.ts';
export * from './seams/pacer.ts';
export * from './seams/processor.ts';
export * from './seams/recipes.ts';
export * from './seams/render.ts';
export * from './seams/robots-store.ts';
export * from './seams/shards.ts';
export * from './seams/sink.ts';
export * from './seams/site-queues.ts';
export * from './seams/store.ts';
export * from './seams/timers.ts';
export * from './seams/visit-log.ts';
export * from './seams/web.ts';
export * from './settings/output-address.ts';
export * from './settings/setting-table.ts';
export * from './settings/setting-values.ts';
export * from './settings/settings.ts';
export * from './support/crc.ts';
export * from './support/fingerprints.ts';
export * from './support/process-id.ts';
export * from './support/public-suffixes.ts';
export * from './support/rename-over.ts';
export * from './support/slug.ts';
export * from './support/text.ts';
export * from './support/write-atomically.ts';
