const OUTCOMES = { page: 'ok', flaky: 'ok', redirect: 'redirect', missing: 'http-error', skipped: 'skipped' };

export function targetsOf({ kind, links }) {
  return kind === 'redirect' ? links.slice(0, 1) : OUTCOMES[kind] === 'ok' ? links : [];
}

/** A plain breadth-first search of `graph`, a Map from URL to `{ kind, links }`. It shares no code with the stores. */
export function search(graph, seeds, { depth: deepest, maxPages, maxPagesPerSite }) {
  const budget = Math.min(maxPages ?? Number.POSITIVE_INFINITY, maxPagesPerSite ?? Number.POSITIVE_INFINITY);
  const waiting = new Map(seeds.map((url) => [url, { url, depth: 0, hops: 0 }]));
  const byStep = (a, b) => a.depth - b.depth || a.hops - b.hops;
  const visits = new Map();
  const counters = { fetched: 0, ok: 0, redirects: 0, errors: 0, skipped: 0, duplicates: 0, byDepth: {} };

  while (waiting.size > 0 && counters.fetched < budget) {
    const [{ url, depth, hops }] = [...waiting.values()].sort((a, b) => byStep(a, b) || (a.url < b.url ? -1 : 1));
    if (depth > (deepest ?? depth)) break;
    waiting.delete(url);
    const node = graph.get(url);
    const outcome = OUTCOMES[node.kind];
    visits.set(url, { url, depth, outcome });
    counters[{ redirect: 'redirects', 'http-error': 'errors' }[outcome] ?? outcome]++;
    if (outcome === 'skipped') continue;
    counters.fetched++;
    counters.byDepth[depth] = (counters.byDepth[depth] ?? 0) + 1;
    for (const to of targetsOf(node)) {
      const way = outcome === 'redirect' ? { url: to, depth, hops: hops + 1 } : { url: to, depth: depth + 1, hops: 0 };
      if (visits.has(to) || waiting.has(to)) counters.duplicates++;
      if (!visits.has(to) && (!waiting.has(to) || byStep(way, waiting.get(to)) < 0)) waiting.set(to, way);
    }
  }
  return { visits: [...visits.values()], counters: { ...counters, remaining: waiting.size } };
}
