import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../support/processes.js';
import { ownRedis } from '../support/redis.js';
import { until } from './checks.js';

const idOf = (node) => node.call('CLUSTER', 'MYID');

async function join(nodes, flags) {
  const busPort = await freePort();
  const cluster = ['--cluster-enabled', 'yes', '--cluster-port', busPort, '--repl-diskless-sync-delay', 0];
  const node = await ownRedis([...cluster, ...flags]);
  for (const other of nodes) await other.call('CLUSTER', 'MEET', '127.0.0.1', node.port, busPort);
  const id = await idOf(node);
  for (const other of nodes) {
    await until(async () => (await other.call('CLUSTER', 'NODES')).includes(id));
    await until(async () => (await node.call('CLUSTER', 'NODES')).includes(await idOf(other)));
  }
  await until(async () => (await node.call('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  return node;
}

/** A master without slots. */
export const addMaster = (nodes) => join(nodes, []);

export async function masterOf(nodes, key) {
  const slot = await nodes[0].call('CLUSTER', 'KEYSLOT', key);
  const ranges = await nodes[0].call('CLUSTER', 'SLOTS');
  const [, , [, port]] = ranges.find(([first, last]) => first <= slot && slot <= last);
  return nodes.find((node) => node.port === port);
}

/** A replica of `master`. After `cutOff` it hears of no more writes, and still takes over if the master dies. */
export async function replicate(master, nodes, flags) {
  const replica = await join(nodes, [...flags, '--cluster-replica-validity-factor', 0]);
  await replica.call('CLUSTER', 'REPLICATE', await idOf(master));
  await until(async () => (await replica.call('INFO')).includes('master_link_status:up'));
  for (const node of nodes) await until(async () => (await node.call('CLUSTER', 'NODES')).includes('slave'));
  return {
    async cutOff() {
      await replica.call('CONFIG', 'SET', 'masterauth', 'not-what-the-master-expects', 'masteruser', 'nobody');
      await master.call('CLIENT', 'KILL', 'TYPE', 'replica');
    },
  };
}

/** Moves the slot of `lastKey` one key at a time, as redis-cli does, and that key last. */
export async function moveSlot(lastKey, { from, to, nodes, halfWay, msAKey }) {
  const slot = await from.call('CLUSTER', 'KEYSLOT', lastKey);
  await to.call('CLUSTER', 'SETSLOT', slot, 'IMPORTING', await idOf(from));
  await from.call('CLUSTER', 'SETSLOT', slot, 'MIGRATING', await idOf(to));
  for (let moved = 0; ; moved++) {
    const keys = await from.call('CLUSTER', 'GETKEYSINSLOT', slot, 2);
    if (keys.length === 0) break;
    await from.call(
      'MIGRATE',
      '127.0.0.1',
      to.port,
      keys.find((key) => key !== lastKey) ?? lastKey,
      0,
      5000,
      'REPLACE',
    );
    if (moved === 5) halfWay();
    await sleep(msAKey);
  }
  for (const node of new Set([to, from, ...nodes])) {
    await node.call('CLUSTER', 'SETSLOT', slot, 'NODE', await idOf(to));
  }
}
