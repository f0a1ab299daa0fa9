import { checkName, counted, describeHold, grouped, type RoundInfo } from '@trawl/core';
import { acceptRound, listRounds } from '@trawl/service/results/history';
import type { Invocation } from '../invocation.ts';
import { changesInWords } from '../terminal/round-lines.ts';
import { print, printJson } from '../terminal/stdout.ts';
import { shortCommandContext } from './short-command-context.ts';

const HELD_SHOWN = 3;

function linesOf(info: RoundInfo, width: number): string[] {
  const { round, startedAt, fetched = 0, errors = 0, stoppedBy, changes, stale, held, current, accepted } = info;
  const marks = [current && 'current', accepted && 'accepted'].filter(Boolean);
  const number = String(round).padStart(width);
  const marked = marks.length > 0 && `(${marks.join(', ')})`;
  if (startedAt === undefined) return [[number, 'kept without a report', marked].filter(Boolean).join('  ')];
  const facts = [
    `${counted(fetched, 'page')}, ${counted(errors, 'error')}${stale > 0 ? `, ${grouped(stale)} stale` : ''}`,
    stoppedBy && `stopped by ${stoppedBy}`,
    changes && changesInWords(changes),
    marked,
  ];
  const holds = held.slice(0, HELD_SHOWN).map((site) => `held ${describeHold(site)}`);
  if (held.length > HELD_SHOWN) holds.push(`and ${counted(held.length - HELD_SHOWN, 'more site')}`);
  const time = `${startedAt.slice(0, 16).replace('T', ' ')} UTC`;
  return [
    [number, time, ...facts.filter(Boolean)].join('  '),
    ...holds.map((hold) => `${' '.repeat(width + 2)}${hold}`),
  ];
}

export async function rounds(invocation: Invocation): Promise<number> {
  const name = checkName(invocation.args[0] ?? '');
  const kept = await listRounds(name, shortCommandContext(invocation), { needsAll: true });
  if (invocation.settings.json) printJson(kept);
  else if (kept.length === 0) invocation.log('info', `No round of "${name}" has ended yet.`);
  else print(kept.flatMap((info) => linesOf(info, String(kept.at(-1)?.round).length)));
  return 0;
}

export async function accept(invocation: Invocation): Promise<number> {
  const { args, settings, log } = invocation;
  const name = checkName(args[0] ?? '');
  const acceptance = await acceptRound(name, shortCommandContext(invocation));
  const { round, sites, findings, changes } = acceptance;
  if (settings.json) printJson(acceptance);
  if (sites.length === 0 && findings === 0) {
    log('info', `Round ${round} of "${name}" has no held site and no new finding, so there was nothing to accept.`);
    return 0;
  }
  const taken = [
    sites.length > 0 && counted(sites.length, 'held site'),
    findings > 0 && counted(findings, 'new finding'),
  ];
  log('info', `Accepted round ${round} of "${name}", with ${taken.filter(Boolean).join(' and ')}.`);
  if (sites.length > 0 && changes) log('info', `The round now has ${changesInWords(changes)}.`);
  return 0;
}
