import cancel from './lua/cancel.lua';
import crawl from './lua/crawl.lua';
import create from './lua/create.lua';
import drop from './lua/drop.lua';
import enqueue from './lua/enqueue.lua';
import exchange from './lua/exchange.lua';
import hosts from './lua/hosts.lua';
import order from './lua/order.lua';
import putRobots from './lua/put-robots.lua';
import readVisits from './lua/read-visits.lua';
import renew from './lua/renew.lua';
import revise from './lua/revise.lua';
import robots from './lua/robots.lua';
import seed from './lua/seed.lua';
import snapshot from './lua/snapshot.lua';
import start from './lua/start.lua';
import sweep from './lua/sweep.lua';
import trimVisits from './lua/trim-visits.lua';
import writeCookies from './lua/write-cookies.lua';
import { PACER_SCRIPTS } from './pacer-scripts.ts';

const script = (...parts: string[]): string => parts.join('\n');

export const SCRIPTS = {
  create: script(create),
  seed: script(crawl, order, enqueue, seed),
  start: script(crawl, order, start),
  revise: script(crawl, revise),
  cancel: script(crawl, order, cancel),
  exchange: script(crawl, order, enqueue, exchange),
  renew: script(crawl, renew),
  sweep: script(crawl, order, sweep),
  drop: script(crawl, order, drop),
  robots: script(crawl, robots),
  putRobots: script(crawl, putRobots),
  snapshot: script(crawl, order, snapshot),
  hosts: script(crawl, hosts),
  readVisits: script(crawl, readVisits),
  trimVisits: script(crawl, trimVisits),
  writeCookies: script(writeCookies),
  ...PACER_SCRIPTS,
};

export type ScriptName = keyof typeof SCRIPTS;
