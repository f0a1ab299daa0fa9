import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  batchId,
  type Clock,
  CrawlGoneError,
  cannotWrite,
  checkStateVersion,
  codeOf,
  type LogRead,
  newState,
  type Plan,
  STATE_VERSION,
  type Store,
  type StoredCrawl,
  type VisitLog,
} from '@trawl/core';
import { folderBlocklist } from './blocklist.ts';
import { Committer } from './committer.ts';
import { memoryCookies } from './cookies.ts';
import { Database } from './database.ts';
import { EmbeddedFrontier } from './frontier.ts';
import { HostTable } from './host-table.ts';
import { migrate } from './migrations/index.ts';
import { EmbeddedPacer } from './pacer.ts';
import { folderRecipes } from './recipes.ts';
import { embeddedRobots } from './robots.ts';
import { EmbeddedSiteQueues } from './site-queues.ts';
import { folderTimers } from './timers.ts';
import { embeddedTurns } from './turns.ts';

interface Meta {
  version: number;
  id: string;
}

function visitLog(db: Database): VisitLog {
  return {
    read: (from: number, most: number): Promise<LogRead> =>
      db.read(() => {
        const previous = db.visits.getBinary(from - 1);
        const batches = [...db.visits.getRange({ start: from, end: from + most })].map(({ value }) => value);
        return {
          previousId: previous ? batchId(previous) : '',
          batches,
          length: Number(db.get('visits') ?? 0),
          written: 0,
          trimmed: 0,
          trimmedTo: '',
        };
      }),
    // The log is on the same disk as the files, and is what they are rebuilt from.
    trim: (): Promise<void> => Promise.resolve(),
  };
}

/** A reader's lock file may arrive in a folder just after its move, and `rmSync` does not look again when it retries. */
function empty(folder: string, triesLeft = 5): void {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 1 });
  } catch (error) {
    if (codeOf(error) !== 'ENOTEMPTY' || triesLeft === 0) throw error;
    empty(folder, triesLeft - 1);
  }
}

/** Each crawl's state is in `dir/.trawl/NAME`, apart from its results, so that either can be deleted alone. */
export function openEmbeddedStore(dir: string, clock?: Clock, threadEntry?: URL): Store {
  const root = join(dir, '.trawl');
  const exists = (name: string): boolean => existsSync(join(root, name, 'state.mdb'));
  // No crawl's name starts with a dot.
  const blocklist = folderBlocklist(join(root, '.blocked'));

  async function open(name: string): Promise<StoredCrawl | undefined> {
    const db = await Database.openExisting(join(root, name), clock);
    if (db === undefined) return undefined;
    const meta = db.json<Meta>('meta');
    if (meta === undefined) {
      await db.close();
      return undefined;
    }
    try {
      checkStateVersion(name, meta.version);
      await migrate(db, meta.version);
    } catch (error) {
      await db.close();
      throw error;
    }
    const frontier = new EmbeddedFrontier(db);
    const hosts = new HostTable(join(root, '.hosts'), clock);
    const pacer = new EmbeddedPacer(hosts, db);
    // A thread cannot read a clock that stands in for the system's.
    const committer = new Committer(db, clock === undefined ? threadEntry : undefined);
    const turns = Promise.resolve(embeddedTurns(db));
    return {
      name,
      id: meta.id,
      frontier,
      pacer,
      blocklist,
      cookies: memoryCookies(),
      shards: [{ queues: new EmbeddedSiteQueues(db, committer), robots: embeddedRobots(db), visits: visitLog(db) }],
      turns: () => turns,
      async takeOver(): Promise<void> {
        await hosts.forgetHolders(meta.id);
        await pacer.restorePauses();
        await frontier.forgetWorkers();
      },
      async close(): Promise<void> {
        await committer.close();
        await hosts.close();
        await db.close();
      },
    };
  }

  return {
    shared: false,
    blocklist,
    recipes: folderRecipes(join(root, '.recipes')),
    timers: async (nextTime) => folderTimers(join(root, '.timers'), nextTime),
    open,
    list: async (): Promise<Map<string, string>> =>
      new Map(
        (existsSync(root) ? readdirSync(root) : [])
          .filter((name) => !name.startsWith('.') && exists(name))
          .map((name) => [name, '']),
      ),

    async create(name: string, plan: Plan): Promise<StoredCrawl> {
      try {
        mkdirSync(join(root, name), { recursive: true });
      } catch (error) {
        throw cannotWrite(root, error);
      }
      const db = await Database.open(join(root, name), clock);
      try {
        await db.write(() => {
          if (db.get('meta') !== undefined) return;
          db.put('meta', JSON.stringify({ version: STATE_VERSION, id: randomBytes(6).toString('hex') } satisfies Meta));
          db.put('state', JSON.stringify(newState(plan, db.now())));
          db.put('plan', JSON.stringify(plan));
        });
      } finally {
        await db.close();
      }
      const crawl = await open(name);
      if (crawl === undefined) throw new CrawlGoneError(name);
      return crawl;
    },

    async remove(name: string): Promise<void> {
      try {
        // A reader that opens the crawl meanwhile would make files in a folder that is being emptied.
        const trash = join(root, `.removed-${name}`);
        empty(trash);
        if (exists(name)) await Database.moveAway(join(root, name), trash);
        else empty(join(root, name));
        empty(trash);
      } catch (error) {
        throw cannotWrite(root, error);
      }
    },

    warnings: async (): Promise<string[]> => [],
    isReachable: (): boolean => true,
    memory: async (): Promise<undefined> => undefined,
    close: async (): Promise<void> => {},
  };
}
