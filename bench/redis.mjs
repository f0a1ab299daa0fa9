// Starts Redis, alone or as a Cluster, with an append-only file as the docs recommend, and reads its own statistics.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { withFolder } from './folder.mjs';

const SLOTS = 16_384;
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

async function startNode(dir, more = []) {
  mkdirSync(dir, { recursive: true });
  const port = await freePort();
  const flags = ['--port', port, '--bind', '127.0.0.1', '--dir', dir, '--save', '', '--appendonly', 'yes', ...more];
  const client = new Redis({ port, host: '127.0.0.1', protocol: 2, maxRetriesPerRequest: null }).on('error', () => {});
  let server;
  const node = {
    port,
    client,
    async start() {
      server = spawn('redis-server', flags.map(String), { stdio: 'ignore' });
      await client.info();
    },
    async kill() {
      const exited = once(server, 'exit');
      server.kill('SIGKILL');
      await exited;
    },
    /** Since it was last started. */
    async stats() {
      const text = await client.info('cpu', 'memory', 'commandstats');
      const total = (pattern) => sum([...text.matchAll(pattern)].map(([, value]) => Number(value)));
      return {
        cpuSeconds: total(/^used_cpu_(?:sys|user):(\S+)/gm),
        bytes: total(/^used_memory:(\d+)/gm),
        scripts: total(/^cmdstat_eval(?:sha)?:calls=(\d+)/gm),
      };
    },
  };
  await node.start();
  return node;
}

async function startCluster(dir, masters, nodes) {
  for (let index = 0; index < masters; index++) {
    const busPort = await freePort();
    const flags = ['--cluster-enabled', 'yes', '--cluster-port', busPort, '--cluster-require-full-coverage', 'no'];
    const node = await startNode(join(dir, String(index)), flags);
    const range = [index, index + 1].map((edge) => Math.floor((edge * SLOTS) / masters));
    await node.client.cluster('ADDSLOTSRANGE', range[0], range[1] - 1);
    for (const other of nodes) await other.client.call('CLUSTER', 'MEET', '127.0.0.1', node.port, busPort);
    nodes.push(node);
  }
  for (const { client } of nodes) while (!(await client.cluster('INFO')).includes('cluster_state:ok')) await sleep(100);
}

export function withRedis(use, { masters = 1 } = {}) {
  return withFolder(async (dir) => {
    const nodes = [];
    try {
      if (masters === 1) nodes.push(await startNode(dir));
      else await startCluster(dir, masters, nodes);
      const stats = () => Promise.all(nodes.map((node) => node.stats()));
      const addresses = nodes.map(({ port }) => `127.0.0.1:${port}`);
      return await use({
        nodes,
        flags: ['--redis', `${masters === 1 ? 'redis' : 'redis+cluster'}://${addresses}`],
        stats,
        cpuSeconds: async () => sum((await stats()).map(({ cpuSeconds }) => cpuSeconds)),
        bytes: async () => sum((await stats()).map(({ bytes }) => bytes)),
      });
    } finally {
      for (const { client } of nodes) client.disconnect();
      await Promise.all(nodes.map((node) => node.kill()));
    }
  });
}
