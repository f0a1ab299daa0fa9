import { answerOf, type CoverageFacts, Fingerprints, isUnverified, LinkFilter, type Plan } from '@trawl/core';
import { repeat } from '@trawl/dataset/scratch/repeat';
import { Flag, OUTCOMES } from '../line-table/columns.ts';
import type { LineTable } from '../line-table/line-table.ts';
import { linesWithFinding } from './finding-lines.ts';

/** Reading links is slow, so excluded URLs are counted on this many lines. */
const MAX_LINES_FOR_EXCLUDED = 5000;
const ERRORS = [OUTCOMES.indexOf('http-error'), OUTCOMES.indexOf('failed')];

/** Only the lines that failed are read, unless the plan has patterns. */
export async function coverageFactsOf(index: LineTable, plan?: Plan): Promise<CoverageFacts> {
  const flags = index.column('flags');
  const outcomes = index.column('outcome');
  const isOwn = (line: number): boolean => !(flags.get(line) & (Flag.external | Flag.asset));
  const failed = new Map<string, number>();
  let linksCut = 0;
  await repeat(index.count, (line) => {
    if (flags.get(line) & Flag.linksCut) linksCut++;
    if (!ERRORS.includes(outcomes.get(line)) || !isOwn(line)) return;
    const visit = index.head(line);
    if (isUnverified(visit)) failed.set(answerOf(visit), (failed.get(answerOf(visit)) ?? 0) + 1);
  });
  return {
    failed: Object.fromEntries([...failed].sort()),
    shells: (await linesWithFinding(index, 'empty-shells'))?.filter(isOwn).length ?? 0,
    files: (await linesWithFinding(index, 'unread-files'))?.length ?? 0,
    linksCut,
    excluded: plan && (await excludedBy(plan, index)),
  };
}

/** An excluded URL has no line, so it is known only from the links to it. Links to other hosts do not count. */
async function excludedBy(plan: Plan, index: LineTable): Promise<CoverageFacts['excluded']> {
  const { include, exclude } = plan.settings;
  if (include.length + exclude.length + plan.addedExcludes.length === 0) return undefined;
  const filter = new LinkFilter(plan);
  const seen = new Fingerprints();
  let urls = 0;
  await repeat(Math.min(index.count, MAX_LINES_FOR_EXCLUDED), (line) => {
    const page = index.visit(line);
    const origin = `${new URL(page.url).origin}/`;
    for (const link of page.links ?? []) {
      if (!link.url.startsWith(origin)) continue;
      const url = filter.clean(link.url);
      if (seen.get(url, 0) >= 0) continue;
      seen.set(url, 0, 0);
      if (index.lineOf(url) < 0 && (filter.excludes(url) || !filter.includes(url))) urls++;
    }
  });
  return { urls, isPartial: index.count > MAX_LINES_FOR_EXCLUDED };
}
