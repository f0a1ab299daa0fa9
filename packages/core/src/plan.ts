import { type Settings, storedSettings } from './settings.ts';
import type { Credentials } from './web.ts';

export interface HostLimits {
  rate?: number | null;
  hostConcurrency?: number;
}

/** All that is stored about how to run a crawl. */
export interface Plan {
  settings: Settings;
  /** `digest` does not depend on the seeds' order. */
  seeds: { count: number; digest: string; first: string[] };
  /** Only in a shared store. */
  credentials?: Credentials;
  /** The flags that gave credentials, so that a local store can ask for them again. */
  credentialFlags: string[];
  /** The id of the handler that a worker must have. Never a path to load. */
  handler?: string;
  /** `--output`, as it was given. Only for messages: each process names the place itself. */
  output?: string;
  /** From `trawl set`. */
  addedExcludes: string[];
  hostLimits: [host: string, limits: HostLimits][];
}

/** Reads a stored plan. A setting that was added after it was stored gets its default. */
export function parsePlan(stored: string): Plan {
  const plan: Plan = JSON.parse(stored);
  return { ...plan, settings: storedSettings(plan.settings) };
}

export const NO_CREDENTIALS: Credentials = { headers: [], seedUsers: {} };

/** The limits that a store enforces, with -1 for none. */
export interface Limits {
  depth: number;
  maxPages: number;
  maxPagesPerSite: number;
  maxFrontier: number;
  hostConcurrency: number;
  /** `--order fast`: within a tier, a step need not wait for the one before. */
  fast: boolean;
}

export function limitsOf({ settings }: Plan): Limits {
  return {
    depth: settings.depth ?? -1,
    maxPages: settings.maxPages ?? -1,
    maxPagesPerSite: settings.maxPagesPerSite ?? -1,
    maxFrontier: settings.maxFrontier ?? -1,
    hostConcurrency: settings.hostConcurrency,
    fast: settings.order === 'fast',
  };
}
