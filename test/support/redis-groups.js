import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { freePort, launch, scratch } from './processes.js';
import { ownRedis, redisProgram } from './redis.js';

const soon = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });
const REPLICATION = ['--repl-diskless-sync-delay', 0];

/** A master, its replica and one Sentinel, which knows them as `main`. */
export async function ownSentinel() {
  const master = await ownRedis(REPLICATION);
  const replica = await ownRedis(['--replicaof', '127.0.0.1', master.port]);
  await soon(() => replica.call('INFO')).toContain('master_link_status:up');
  const [port, dir] = [await freePort(), scratch()];
  const config = join(dir, 'sentinel.conf');
  const rules = [
    `monitor main 127.0.0.1 ${master.port} 1`,
    'down-after-milliseconds main 2000',
    'failover-timeout main 5000',
  ];
  writeFileSync(config, [`port ${port}`, 'bind 127.0.0.1', ...rules.map((rule) => `sentinel ${rule}`), ''].join('\n'));
  const sentinel = launch(redisProgram(), [config, '--sentinel'], { cwd: dir });
  const client = new Redis({ port, host: '127.0.0.1', protocol: 2, maxRetriesPerRequest: null }).on('error', () => {});
  onTestFinished(async () => {
    client.disconnect();
    sentinel.kill('SIGKILL');
    await sentinel.done;
  });
  await soon(async () => (await client.call('SENTINEL', 'REPLICAS', 'main')).join()).toContain('master-link-status,ok');
  return { master, replica, url: `redis+sentinel://127.0.0.1:${port}/main` };
}

/** Three masters that share the slots. */
export async function ownCluster(flags = []) {
  const nodes = [];
  for (const slots of [
    [0, 5460],
    [5461, 10_922],
    [10_923, 16_383],
  ]) {
    const busPort = await freePort();
    const node = await ownRedis(['--cluster-enabled', 'yes', '--cluster-port', busPort, ...flags]);
    await node.call('CLUSTER', 'ADDSLOTSRANGE', ...slots);
    for (const other of nodes) await other.call('CLUSTER', 'MEET', '127.0.0.1', node.port, busPort);
    nodes.push(node);
  }
  for (const node of nodes) await soon(() => node.call('CLUSTER', 'INFO')).toContain('cluster_state:ok');
  return { nodes, url: `redis+cluster://${nodes.map(({ port }) => `127.0.0.1:${port}`)}` };
}
