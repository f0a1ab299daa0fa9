import { adjust } from '@trawl/coordinator';
import { checkName, counted, durationMs, type HostLimits, hostName, parseValue, UsageError } from '@trawl/core';
import { cancelCrawl, removeCrawl, removeOlderThan } from '@trawl/library/manage';
import { withCrawl } from '@trawl/library/stores';
import type { Invocation } from '../invocation.ts';
import { commandFor } from '../terminal/summary.ts';
import { brief } from './brief.ts';

export async function cancel(invocation: Invocation): Promise<number> {
  const name = checkName(invocation.args[0] ?? '');
  const stopped = await cancelCrawl(name, brief(invocation));
  const advice = `Continue it with: ${commandFor('resume', name, invocation)}`;
  invocation.log('info', stopped ? `Cancelled "${name}". ${advice}` : `Crawl "${name}" had already ended.`);
  return 0;
}

/** Only flags count here: a variable that is set for `crawl` must not change a running crawl on the side. */
export async function set(invocation: Invocation): Promise<number> {
  const { args, options, typed, log } = invocation;
  const name = checkName(args[0] ?? '');
  const { rate, hostConcurrency, exclude = [] } = typed;
  const limits: HostLimits = {
    ...(rate !== undefined && { rate }),
    ...(hostConcurrency !== undefined && { hostConcurrency }),
  };
  const hasLimits = Object.keys(limits).length > 0;
  const host = options.host === undefined ? undefined : parseValue('--host', String(options.host), hostName);
  if (host !== undefined && !hasLimits)
    throw new UsageError('--host chooses whose pace to change. Add --rate or --host-concurrency.');
  if (!hasLimits && exclude.length === 0)
    throw new UsageError('Say what to change, with --rate, --host-concurrency or --exclude.');
  const dropped = await withCrawl(brief(invocation), name, ({ frontier }) =>
    adjust(frontier, { host, limits, exclude }),
  );
  log('info', `Changed "${name}"${exclude.length > 0 ? `, and dropped ${counted(dropped, 'waiting URL')}` : ''}.`);
  return 0;
}

export async function rm(invocation: Invocation): Promise<number> {
  const { args, options, log } = invocation;
  const [name] = args;
  if ((name === undefined) === (options.olderThan === undefined))
    throw new UsageError("Give either a crawl's name or --older-than TIME.");
  // Elsewhere a bare number is seconds, but whoever types 7 here means days, and would lose every crawl.
  if (/^[1-9]\d*$/.test(String(options.olderThan)))
    throw new UsageError(`--older-than needs a unit, such as ${options.olderThan}d or ${options.olderThan}h.`);
  if (name !== undefined) await removeCrawl(checkName(name), brief(invocation));
  const removed =
    name === undefined
      ? await removeOlderThan(parseValue('--older-than', String(options.olderThan), durationMs), brief(invocation))
      : [name];
  for (const one of removed) log('info', `Removed "${one}" from the store. Its result files are kept.`);
  if (removed.length === 0) log('info', 'No crawl is that old.');
  return 0;
}
