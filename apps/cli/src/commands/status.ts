import { checkName, counted, grouped, type HostsView, printable } from '@trawl/core';
import { listCrawls, statusOf } from '@trawl/library/manage';
import type { Invocation } from '../invocation.ts';
import { figureLines, row } from '../terminal/figures.ts';
import { brief } from './brief.ts';

const SHOWN = 5;

const print = (lines: string[]): unknown => process.stdout.write(`${lines.map(printable).join('\n')}\n`);
const printJson = (value: unknown): unknown => process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
const some = (names: string[]): string =>
  names.slice(0, SHOWN).join(', ') + (names.length > SHOWN ? `, and ${names.length - SHOWN} more` : '');

function busiestOf({ turns }: HostsView): HostsView['turns'] {
  const hosts = new Map<string, HostsView['turns'][number]>();
  for (const turn of turns)
    hosts.set(turn.host, { ...turn, leased: turn.leased + (hosts.get(turn.host)?.leased ?? 0) });
  return [...hosts.values()].sort((a, b) => b.leased - a.leased || b.settled - a.settled).slice(0, SHOWN);
}

export async function status(invocation: Invocation): Promise<number> {
  const { report, workers, declined, hosts, handler } = await statusOf(
    checkName(invocation.args[0] ?? ''),
    brief(invocation),
  );
  const busiest = busiestOf(hosts);
  if (invocation.settings.json) {
    const live = {
      workers,
      lackingHandler: declined,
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
    ...optional(
      'Busiest',
      busiest.map(({ host, leased, settled }) => `${host} (${leased} in work, ${grouped(settled)} done)`),
    ),
    ...optional('Throttled', hosts.throttled),
    ...optional('Down', hosts.parked),
  ]);
  return 0;
}

export async function list(invocation: Invocation): Promise<number> {
  const reports = (await listCrawls(brief(invocation))).map(({ report }) => report);
  if (invocation.settings.json) printJson(reports);
  else if (reports.length === 0) invocation.log('info', 'There are no crawls here. Start one with "trawl URL".');
  else {
    const width = Math.max(...reports.map(({ name }) => name.length));
    print(
      reports.map(({ name, state, fetched, remaining, run }) =>
        [
          name.padEnd(width),
          state.padEnd(11),
          run.startedAt.slice(0, 16),
          `${counted(fetched, 'page')}, ${grouped(remaining)} remaining`,
        ].join('  '),
      ),
    );
  }
  return 0;
}
