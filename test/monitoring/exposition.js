import { spawnSync } from 'node:child_process';

/** The samples in Prometheus's text format that have this name and at least these labels. */
export function samples(text, name, wanted = {}) {
  return [...text.matchAll(new RegExp(`^${name}(?:\\{(.*)\\})? (\\S+)$`, 'gm'))]
    .map(([, pairs = '', value]) => ({ labels: labelsOf(pairs), value: Number(value) }))
    .filter(({ labels }) => Object.entries(wanted).every(([key, value]) => labels[key] === value));
}

function labelsOf(pairs) {
  const found = [...pairs.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g)];
  return Object.fromEntries(found.map(([, key, value]) => [key, JSON.parse(value)]));
}

/** Undefined when there is no such sample, so that a missing series cannot pass for a zero. */
export function total(text, name, wanted) {
  const found = samples(text, name, wanted);
  return found.length === 0 ? undefined : found.reduce((sum, { value }) => sum + value, 0);
}

export const scrape = async (origin) => (await fetch(`${origin}/metrics`)).text();

/** What promtool objects to, or an empty string. */
export function promtool(args, input) {
  const { status, error, stdout, stderr } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  if (error) throw error;
  return status === 0 ? '' : `${stdout}${stderr}` || `exit ${status}`;
}
