import { checkName, grouped, type HostsView, type WorkerFault } from '@trawl/core';
import { statusOf } from '@trawl/library/manage';
import type { Invocation } from '../invocation.ts';
import { figureLines, row } from '../terminal/figures.ts';
import { print, printJson } from '../terminal/stdout.ts';
import { brief } from './brief.ts';

const MAX_SHOWN = 5;

const some = (names: string[]): string =>
  names.slice(0, MAX_SHOWN).join(', ') + (names.length > MAX_SHOWN ? `, and ${names.length - MAX_SHOWN} more` : '');

function busiestOf({ turns }: HostsView): HostsView['turns'] {
  const hosts = new Map<string, HostsView['turns'][number]>();
  for (const turn of turns)
    hosts.set(turn.host, { ...turn, leased: turn.leased + (hosts.get(turn.host)?.leased ?? 0) });
  return [...hosts.values()].sort((a, b) => b.leased - a.leased || b.settled - a.settled).slice(0, MAX_SHOWN);
}

/** One row for each distinct fault, since a whole fleet often has the same one. */
function faultRows(faults: WorkerFault[]): string[] {
  const messages = [...new Set(faults.map(({ fault }) => fault))];
  const rows = messages.slice(0, MAX_SHOWN).map((message) => {
    const workers = faults.filter(({ fault }) => fault === message).map(({ worker }) => worker);
    return row('Fault', `${some(workers)} left this crawl: ${message}`);
  });
  if (messages.length > MAX_SHOWN) rows.push(row('', `and ${messages.length - MAX_SHOWN} more; --json has them all`));
  return rows;
}

export async function status(invocation: Invocation): Promise<number> {
  const { report, workers, declined, faults, hosts, handler } = await statusOf(
    checkName(invocation.args[0] ?? ''),
    brief(invocation),
  );
  const busiest = busiestOf(hosts);
  if (invocation.settings.json) {
    const live = {
      workers,
      lackingHandler: declined,
      faults,
      busiestHosts: busiest,
      throttledHosts: hosts.throttled,
      downHosts: hosts.parked,
    };
    printJson({ ...report, run: { ...report.run, live } });
    return 0;
  }
  const optional = (label: string, names: string[], more = ''): string[] =>
    names.length > 0 ? [row(label, some(names) + more)] : [];
  print([
    ...figureLines(report),
    row('Workers', workers.length === 0 ? 'none alive' : `${workers.length} alive: ${some(workers)}`),
    ...optional('Idle', declined, ` (lacking the handler ${handler})`),
    ...faultRows(faults),
    ...optional(
      'Busiest',
      busiest.map(({ host, leased, settled }) => `${host} (${leased} in work, ${grouped(settled)} done)`),
    ),
    ...optional('Throttled', hosts.throttled),
    ...optional('Down', hosts.parked),
  ]);
  return 0;
}
