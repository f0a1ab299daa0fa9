// Random webs for the simulations.
import fc from 'fast-check';
import { page, redirectTo, SKIPPED, status } from './rig.js';

// A failure prints its seed; SIMULATION_SEED plays it again, and SIMULATION_SHRINK=1 takes minutes to make it small.
export const RUNS = {
  numRuns: Number(process.env.SIMULATION_RUNS ?? 30),
  seed: Number(process.env.SIMULATION_SEED ?? 1),
  endOnFailure: process.env.SIMULATION_SHRINK === undefined,
};

export const weighted = (weights) =>
  fc.constantFrom(...Object.entries(weights).flatMap(([name, n]) => Array(n).fill(name)));
export const limit = (most) => fc.option(fc.integer({ min: 1, max: most }), { freq: 2 });
export const nodes = fc.array(
  fc.record({
    host: fc.nat(2),
    kind: weighted({ page: 8, redirect: 3, flaky: 1, missing: 1, skipped: 2 }),
    links: fc.array(fc.nat(999), { minLength: 1, maxLength: 6 }),
  }),
  { minLength: 3, maxLength: 20, size: 'max' },
);

export function graphOf(list, hosts) {
  const urls = list.map(({ host }, index) => `http://${hosts[host]}/${index}`);
  const linked = (links) => [...new Set(links.map((link) => urls[link % urls.length]))];
  return new Map(list.map(({ kind, links }, index) => [urls[index], { kind, links: linked(links) }]));
}

export const webOf = (graph) => (lease) => {
  const { kind, links } = graph.get(lease.url);
  if (kind === 'redirect') return redirectTo(links[0]);
  if (kind === 'flaky' && !lease.note.attempts) return status(500);
  return { missing: status(404), skipped: SKIPPED }[kind] ?? page(...links);
};
