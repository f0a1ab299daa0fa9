import { LEASE_MS, sleep } from '@trawl/core';
import { progressOf } from '@trawl/reporter';
import { createWorker, workOn } from '@trawl/worker';
import { localTurns, pageWith } from '../politeness/fleet-on-a-clock.js';
import { visitsOf } from '../stores/rig.js';
import { withSeams } from '../stores/seams.js';

const WORKERS = 3;
const forever = () => new Promise(() => {});

/** Answers from `graph`, a Map from URL to `{ kind, links, fetchMs, processMs }`. */
function stubsFor(graph, clock, requests) {
  const web = {
    async close() {},
    async fetch({ url, purpose }) {
      if (purpose === 'robots') return { kind: 'answer', status: 404, bytes: 0 };
      const { kind, links, fetchMs } = graph.get(url);
      const isFirst = !requests.includes(url);
      requests.push(url);
      await sleep(clock, fetchMs);
      if (kind === 'skipped') return { kind: 'private-address' };
      if (kind === 'redirect') return { kind: 'redirect', status: 301, bytes: 0, to: links[0] };
      if (kind === 'missing' || (kind === 'flaky' && isFirst)) {
        return { kind: 'answer', status: kind === 'missing' ? 404 : 500, bytes: 0 };
      }
      return { kind: 'answer', status: 200, bytes: 0, raw: { url } };
    },
  };
  const processor = {
    async process({ url }) {
      await sleep(clock, graph.get(url).processMs);
      return { kind: 'processed', bytes: 1, page: pageWith(graph.get(url).links) };
    },
    abandon() {},
    async close() {},
  };
  return { openWeb: () => web, openProcessing: async () => ({ processor, sink: { async close() {} } }) };
}

/** A real worker in a process that can be frozen or killed: its timers and its calls to the store then wait. */
function startMachine({ id, crawl, clock, turns, graph, requests, warnings }) {
  const machine = { frozenUntil: 0, isDead: false, losesNextReply: false, stopper: new AbortController() };
  const thawed = () => (machine.isDead ? forever() : sleep(clock, machine.frozenUntil - clock.now()));
  const ownClock = {
    now: () => clock.now(),
    after(ms, action) {
      let isWanted = true;
      const cancel = clock.after(ms, () => thawed().then(() => isWanted && action()));
      return () => {
        isWanted = false;
        cancel();
      };
    },
  };
  const faulty = (seam) => {
    const instant = clock.instant(seam);
    async function call(name, args) {
      await thawed();
      if (name === 'exchange' && machine.losesNextReply) {
        machine.losesNextReply = false;
        await instant[name](...args);
      }
      const reply = await instant[name](...args);
      await thawed();
      return reply;
    }
    return new Proxy(
      {},
      {
        get:
          (_, name) =>
          (...args) =>
            call(name, args),
      },
    );
  };
  const worker = createWorker({
    id,
    concurrency: 4,
    clock: ownClock,
    log: (level, message) => level === 'warn' && warnings.push(message),
    verbose: false,
    ...stubsFor(graph, ownClock, requests),
  });
  machine.done = workOn(withSeams(crawl, faulty, turns), worker, machine.stopper.signal);
  return machine;
}

/** Three real workers crawl `graph` and suffer `script`, a list of `{ kind, pick, afterMs }`, until the crawl ends. */
export async function simulateFleet({ store, clock, seeded, graph, script }) {
  const { plan, crawl } = seeded;
  const frontier = clock.instant(crawl.frontier);
  const result = { requests: [], warnings: [] };
  const real = localTurns();
  let losesOffersUntil = 0;
  const turns = { ...real, offer: async (offers) => clock.now() >= losesOffersUntil && real.offer(offers) };
  const opened = [];
  const stopping = [];
  async function start() {
    const own = await clock.instant(store).open(crawl.name);
    return startMachine({ id: `worker-${opened.push(own)}`, crawl: own, clock, turns, graph, ...result });
  }

  async function suffer(machines, { kind, pick }) {
    const index = pick % WORKERS;
    const machine = machines[index];
    if (kind === 'freeze') machine.frozenUntil = clock.now() + LEASE_MS + 1500;
    else if (kind === 'stutter') machine.frozenUntil = Math.max(machine.frozenUntil, clock.now() + 1500);
    else if (kind === 'loseReply') machine.losesNextReply = true;
    else if (kind === 'loseOffers') losesOffersUntil = clock.now() + 500;
    else {
      machine.isDead = kind === 'kill';
      machine.stopper.abort();
      if (!machine.isDead) stopping.push(machine.done);
      machines[index] = await start();
    }
  }

  async function play() {
    await frontier.start(plan);
    const machines = [];
    while (machines.length < WORKERS) machines.push(await start());
    for (const event of script) {
      await sleep(clock, event.afterMs);
      if ((await frontier.control()).ended) break;
      await suffer(machines, event);
    }
    await Promise.all([...stopping, ...machines.map(({ done }) => done)]);
  }

  try {
    await clock.run(play());
    const visits = await visitsOf(crawl);
    return { ...result, visits, report: progressOf(crawl.name, plan, await crawl.frontier.snapshot()).report };
  } finally {
    for (const own of opened) await own.close();
  }
}
