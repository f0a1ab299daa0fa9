import { isDeepStrictEqual } from 'node:util';
import {
  type Credentials,
  counted,
  flagName,
  type Given,
  NO_CREDENTIALS,
  type Plan,
  SETTINGS,
  type Settings,
  storedSettings,
  UsageError,
} from '@trawl/core';
import type { SeedList } from './seed-list.ts';

/** What the user asks of a run. */
export interface CrawlRequest {
  given: Given;
  /** Missing for `resume`. */
  seeds?: SeedList;
  credentials: Credentials;
  /** The id of the handler that was named. */
  handler?: string;
}

function flagsOf({ headers, user, seedUsers, cookieFile }: Credentials): string[] {
  return [
    ...(headers.length > 0 ? ['--header'] : []),
    ...(user !== undefined || Object.keys(seedUsers).length > 0 ? ['--user'] : []),
    ...(cookieFile !== undefined ? ['--cookies'] : []),
  ];
}

export function newPlan(
  { given, credentials, handler }: CrawlRequest,
  seeds: SeedList,
  keepsCredentials: boolean,
): Plan {
  return {
    settings: storedSettings(given),
    seeds: seeds.summary,
    credentials: keepsCredentials ? credentials : undefined,
    credentialFlags: flagsOf(credentials),
    handler,
    addedExcludes: [],
    hostLimits: [],
  };
}

/** The plan for another run of a stored crawl. What would make it a different crawl is refused. */
export function laterPlan(name: string, stored: Plan, request: CrawlRequest, keepsCredentials: boolean): Plan {
  const refuse = (difference: string): never => {
    throw new UsageError(
      `Crawl "${name}" ${difference}. Choose another --name, or start it over with "trawl crawl --fresh".`,
    );
  };
  if (request.seeds !== undefined && request.seeds.summary.digest !== stored.seeds.digest)
    refuse(seedDifference(stored, request.seeds));

  const settings = { ...stored.settings };
  for (const key of Object.keys(settings) as (keyof Settings)[]) {
    const wanted = request.given[key];
    if (wanted === undefined || isSame(wanted, settings[key])) continue;
    if (SETTINGS[key].kind === 'changeable') Object.assign(settings, { [key]: wanted });
    else if (key !== 'exclude' || !isSame(wanted, [...settings.exclude, ...stored.addedExcludes])) {
      refuse(`was started with --${flagName(key)} ${shown(settings[key])}, not ${shown(wanted)}`);
    }
  }

  const flags = flagsOf(request.credentials);
  const missing = stored.credentialFlags.filter((flag) => !flags.includes(flag));
  if (!keepsCredentials && missing.length > 0) {
    throw new UsageError(
      `Crawl "${name}" was started with ${missing.join(' and ')}, which is never written to disk. Give it again.`,
    );
  }
  return {
    ...stored,
    settings,
    credentials: keepsCredentials ? merged(stored.credentials ?? NO_CREDENTIALS, request.credentials) : undefined,
    credentialFlags: [...flags, ...missing],
    handler: request.handler ?? stored.handler,
  };
}

function isSame(one: unknown, other: unknown): boolean {
  return Array.isArray(one) && Array.isArray(other) ? isDeepStrictEqual(new Set(one), new Set(other)) : one === other;
}

function shown(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  return Array.isArray(value) ? value.map((item) => `"${item}"`).join(' ') || 'none' : String(value);
}

function seedDifference({ seeds: stored }: Plan, seeds: SeedList): string {
  const lacking = stored.first.find((url) => !seeds.has(url));
  const extra = stored.count === stored.first.length && seeds.summary.first.find((url) => !stored.first.includes(url));
  if (lacking && extra) return `has the seed ${lacking}, not ${extra}`;
  if (lacking) return `has the seed ${lacking}, which this command lacks`;
  if (extra) return `does not have the seed ${extra}`;
  return `has other seeds: ${counted(stored.count, 'seed')} that differ from these ${seeds.summary.count}`;
}

function merged(stored: Credentials, given: Credentials): Credentials {
  const hasUser = flagsOf(given).includes('--user');
  const { user, seedUsers } = hasUser ? given : stored;
  const headers = given.headers.length > 0 ? given.headers : stored.headers;
  return { headers, user, seedUsers, cookieFile: given.cookieFile ?? stored.cookieFile };
}
