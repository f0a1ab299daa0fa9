import type { Findings } from './findings.ts';
import type { Lines } from './lines.ts';

/** Pages on the way to listed ones. The cap keeps the report small on a site that is one long chain. */
const MAX_ANCESTORS = 20_000;

/** `from` is another step's index, or says why the path starts here. */
export type Step = [url: string, from: number | 'seed' | 'sitemap' | 'cut', redirects?: 1];

export interface ClickPaths {
  steps: Step[];
  indexOf: Map<string, number>;
}

/** The ways from the seeds to every listed page, as one tree. */
export function tracePaths(findings: Findings[], lines: Lines): ClickPaths {
  const indexOf = new Map<string, number>();
  const enter = (url: string): number => {
    if (!indexOf.has(url)) indexOf.set(url, indexOf.size);
    return indexOf.get(url) ?? 0;
  };
  for (const row of findings.flatMap(({ rows }) => rows)) {
    for (const { url } of [row, ...(row.related?.first ?? [])]) if (lines.find(url)) enter(url);
  }
  const limit = indexOf.size + MAX_ANCESTORS;
  const sitemaps = new Set<string>();
  const steps: Step[] = [];
  // A Map's iterator also visits what is entered on the way.
  for (const url of indexOf.keys()) {
    const visit = lines.find(url)?.visit;
    const from = visit?.from;
    if (!visit) steps.push([url, sitemaps.has(url) ? 'sitemap' : 'cut']);
    else if (from === null || from === undefined) steps.push([url, visit.orphan ? 'sitemap' : 'seed']);
    else {
      if (visit.orphan || visit.depth === 0) sitemaps.add(from);
      steps.push([url, indexOf.has(from) || indexOf.size < limit ? enter(from) : 'cut']);
    }
    if (visit?.outcome === 'redirect') steps.at(-1)?.push(1);
  }
  return { steps, indexOf };
}
