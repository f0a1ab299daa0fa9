import { setImmediate } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { shardOf } from '../../packages/core/src/index.ts';
import { parseAddress } from '../../packages/redis/src/address.ts';
import { Balancer } from '../../packages/redis/src/balancer.ts';
import { connect } from '../../packages/redis/src/client.ts';
import { RedisAwayError, RedisConnection } from '../../packages/redis/src/connection.ts';
import { relay } from '../../packages/redis/src/relay.ts';
import { openShards } from '../../packages/redis/src/shard-layout.ts';
import { openStore, startCrawl } from './rig.js';

export const SHARDS = 3;

/** A site of each shard. */
export const SITES = Array.from({ length: SHARDS }, (_, shard) =>
  [...'abcdefghijklmnop'].map((letter) => `${letter}.test`).find((site) => shardOf(site, SHARDS) === shard),
);

const COPY_KEYS = `
  for _, key in ipairs(redis.call('KEYS', ARGV[2] .. '*')) do redis.call('DEL', key) end
  for _, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do
    redis.call('COPY', key, ARGV[2] .. string.sub(key, #ARGV[1] + 1))
  end`;

/** Gives a function that starts a crawl of three shards in an emptied Redis, with the means to disturb it. */
export async function shardedRuns(redis) {
  const opened = await openStore('redis', redis);
  const address = parseAddress(redis.url);
  const client = await connect(address);
  onTestFinished(() => client.disconnect());
  const errors = [];
  const options = { log: (_, message) => errors.push(message), hurry: AbortSignal.abort(), clock: opened.clock };
  const direct = new RedisConnection(client, address, options);

  return async (seeds, given) => {
    await client.flushall();
    const run = await startCrawl(opened, seeds, { scope: 'all', shards: SHARDS, ...given });
    const keys = await openShards(direct, run.crawl.name);
    const prefixOf = (shard) => keys[shard].meta.slice(0, -'meta'.length);

    /** Starts a pass in a process whose calls reach Redis only when the test lets them, one by one. */
    async function slowly(kind) {
      const calls = [];
      let isHeld = false;
      const connection = Object.assign(new RedisConnection(client.duplicate({ lazyConnect: true }), address, options), {
        send: (commands) =>
          new Promise((resolve, reject) => {
            const send = () => direct.send(commands).then(resolve, reject);
            if (isHeld) calls.push(send);
            else send();
          }),
      });
      const own = await openShards(connection, run.crawl.name);
      isHeld = true;
      const done = kind === 'relay' ? relay(own, [...own.keys()]) : new Balancer(own).balance();
      const pass = {
        calls,
        async step(pick = 0) {
          await calls.splice(pick % calls.length, 1)[0]?.();
          await setImmediate();
        },
        async finish() {
          while (calls.length > 0) await pass.step();
          await done;
        },
      };
      return pass;
    }

    /** A pass by a process that cannot reach these shards. */
    async function balanceWithout(...away) {
      const own = await openShards(direct, run.crawl.name);
      for (const shard of away) own[shard].evaluate = () => Promise.reject(new RedisAwayError());
      await new Balancer(own).balance();
    }

    return {
      ...opened,
      ...run,
      errors,
      slowly,
      balanceWithout,
      relay: () => run.crawl.crossShard.relay([...keys.keys()]),
      balance: () => run.crawl.crossShard.balance(),
      /** Like a worker's of its own: it knows of no link that was sent before. */
      freshTurn: async (host, web) => run.turn(host, web, await opened.store.open(run.crawl.name)),
      /** Takes the shard back to before its run began, as if the coordinator had been killed half way through the start. */
      async unseal(shard) {
        const state = JSON.parse(await client.hget(keys[shard].meta, 'state'));
        await client.hset(keys[shard].meta, 'state', JSON.stringify({ ...state, sealed: false, run: 0, revision: 0 }));
      },
      /** What a replica has of the shard. After `failOver` that is all that is left of it. */
      replicate: (shard) => client.eval(COPY_KEYS, 0, prefixOf(shard), `replica:${shard}:`),
      failOver: (shard) => client.eval(COPY_KEYS, 0, `replica:${shard}:`, prefixOf(shard)),
    };
  };
}
