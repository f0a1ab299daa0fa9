// Random faults for CHAOS_SECONDS on each store. CHAOS_SEED repeats their order, though not their exact timing.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { LEASE_MS } from '../../packages/core/src/index.ts';
import { childrenOf, expectCalm, expectWhole, freeze, kill, lineCount, rewindPoint } from '../durability/checks.js';
import { ownRedis } from '../support/redis.js';
import { redisProxy } from '../support/redis-proxy.js';
import { sideBySide } from '../support/side-by-side.js';
import { serveSite, tree } from '../support/site.js';
import { project } from '../support/trawl.js';

const SECONDS = Number(process.env.CHAOS_SECONDS ?? 120);
const SEED = Number(process.env.CHAOS_SEED ?? Date.now() % 2 ** 31);
const RATE = 200;

function randomFrom(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** More pages than the rate allows in the time, so that the faults never run out of crawl. */
async function longSite() {
  const size = RATE * (SECONDS + 20);
  return Object.assign(await serveSite({ '*': tree(size, { delay: 5 }) }), { size });
}

/** Deals one of `faults` whenever the crawl has moved on, so that no URL is lost ten times and given up. */
async function deal(faults, site, random) {
  const dealt = {};
  const deck = [];
  for (const end = performance.now() + SECONDS * 1000; performance.now() < end; ) {
    const asked = site.log.length;
    await expect.poll(() => site.log.length, { timeout: 60_000 }).toBeGreaterThan(asked + 20);
    await sleep(random(1500));
    if (deck.length === 0) deck.push(...Object.keys(faults));
    const [name] = deck.splice(random(deck.length), 1);
    dealt[name] = (dealt[name] ?? 0) + 1;
    await faults[name]();
  }
  return dealt;
}

/** Kills a process that must not have ended by itself. */
async function killLive(run) {
  expect(run.child.exitCode, run.stderr).toBeNull();
  await kill(run);
}

async function finish(crawl, site, dealt) {
  expectCalm(await crawl.run('resume', '--rate', 'unlimited'));
  expectWhole(crawl, site);
  console.log(`Seed ${SEED}: ${lineCount(crawl)} pages, ${site.repeats()} fetched again, through`, dealt);
}

sideBySide(
  {
    async [`a fleet on Redis records each URL once (seed ${SEED})`]() {
      const [redis, site, random] = [await ownRedis(), await longSite(), randomFrom(SEED)];
      const proxy = await redisProxy(redis);
      const crawl = project(['--redis', proxy.url]);
      const coordinate = () => crawl.start(site.url, '--rate', RATE, '--host-concurrency', 8, '--trim-results');
      const workers = [crawl.startWorker(), crawl.startWorker()];
      let coordinator = coordinate();
      // A command that starts while Redis is away says so and exits, as it should.
      const begun = (run) => expect.poll(() => run.stderr, { timeout: 60_000 }).toMatch(/Crawling|Resuming|is ready/);
      await Promise.all([coordinator, ...workers].map(begun));
      const faults = {
        async killWorker() {
          await killLive(workers.shift());
          await begun(workers[workers.push(crawl.startWorker()) - 1]);
        },
        async killCoordinator() {
          await killLive(coordinator);
          coordinator = coordinate();
          await begun(coordinator);
        },
        async freezeWorker() {
          const thaw = freeze(workers[0]);
          await sleep(LEASE_MS + 1500);
          thaw();
        },
        async killRedis() {
          await redis.kill();
          await sleep(random(1000));
          await redis.start();
        },
        // Longer than a connection waits for a reply, so calls are made again while their first copies still wait.
        async stallRedis() {
          await redis.call('CLIENT', 'PAUSE', 17_000);
          await redis.call('PING');
        },
        async rewindRedis() {
          const rewind = rewindPoint(redis);
          await sleep(1000);
          await rewind();
        },
        dropConnections: proxy.dropAll,
        async loseReplies() {
          proxy.loses = () => Math.random() < 0.02;
          await sleep(2000);
          proxy.loses = () => false;
        },
        deleteJobs: async () => redis.call('DEL', 'none', ...(await redis.call('KEYS', '*:bull:*'))),
      };
      const dealt = await deal(faults, site, random);
      await killLive(coordinator);
      await finish(crawl, site, dealt);
      for (const worker of workers) {
        worker.kill('SIGTERM');
        expectCalm(await worker.done);
      }
    },

    async [`three processes on the embedded store record each URL once (seed ${SEED})`]() {
      const [site, random, crawl] = [await longSite(), randomFrom(SEED), project()];
      const coordinate = () => crawl.start(site.url, '--rate', RATE, '--host-concurrency', 8, '--workers', 3);
      let coordinator = coordinate();
      const killChildren = (most) => {
        for (const pid of childrenOf(coordinator).slice(0, most)) process.kill(pid, 'SIGKILL');
      };
      async function killCoordinator() {
        await killLive(coordinator);
        coordinator = coordinate();
      }
      const faults = {
        killWorker: () => killChildren(1),
        killCoordinator,
        killAll() {
          killChildren(2);
          return killCoordinator();
        },
      };
      const dealt = await deal(faults, site, random);
      await killLive(coordinator);
      await finish(crawl, site, dealt);
    },
  },
  (SECONDS + 300) * 1000,
);
