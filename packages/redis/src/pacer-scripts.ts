import { HORIZON_MS, PERMIT_MS, SOLE_GRANT_MS, STARVING_MS } from '@trawl/core';
import grant from './lua/grant.lua';
import swapHealth from './lua/swap-health.lua';

/** Longer than any pause, and than any rest between a host's turns. */
export const HOST_KEEP_MS = 3_600_000;

const constants = Object.entries({ PERMIT_MS, STARVING_MS, HORIZON_MS, SOLE_GRANT_MS, KEEP_MS: HOST_KEEP_MS })
  .map(([name, value]) => `local ${name} = ${value}\n`)
  .join('');

export const PACER_SCRIPTS = { grant: constants + grant, swapHealth };
