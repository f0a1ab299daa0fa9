import type { HostsView, Report, WorkerFault } from '@trawl/core';
import type { Status } from './manage.ts';

const MAX_BUSIEST = 5;

interface Live {
  workers: string[];
  lackingHandler: string[];
  faults: WorkerFault[];
  busiestHosts: HostsView['turns'];
  throttledHosts: string[];
  downHosts: string[];
}

/** What `trawl status --json` prints, and the API answers. */
export interface StatusJson extends Report {
  run: Report['run'] & { live: Live };
}

export function busiestOf({ turns }: HostsView): HostsView['turns'] {
  const hosts = new Map<string, HostsView['turns'][number]>();
  for (const turn of turns) {
    hosts.set(turn.host, { ...turn, leased: turn.leased + (hosts.get(turn.host)?.leased ?? 0) });
  }
  return [...hosts.values()].sort((a, b) => b.leased - a.leased || b.settled - a.settled).slice(0, MAX_BUSIEST);
}

export function statusJson({ report, workers, declined, faults, hosts }: Status): StatusJson {
  const live = {
    workers,
    lackingHandler: declined,
    faults,
    busiestHosts: busiestOf(hosts),
    throttledHosts: hosts.throttled,
    downHosts: hosts.parked,
  };
  return { ...report, run: { ...report.run, live } };
}
