import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP proxy in front of a Redis. It breaks connections, at once or in place of a reply that `loses` picks. */
export async function redisProxy(redis) {
  const sockets = new Set();
  const proxy = { loses: () => false, lost: 0 };
  const server = createServer((client) => {
    const upstream = connect(redis.port, '127.0.0.1');
    for (const socket of [client, upstream]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {});
      socket.on('close', () => {
        sockets.delete(socket);
        client.destroy();
        upstream.destroy();
      });
    }
    client.pipe(upstream);
    upstream.on('data', (reply) => {
      if (!proxy.loses(reply.toString('latin1'))) return client.write(reply);
      proxy.lost++;
      client.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy.url = `redis://127.0.0.1:${server.address().port}`;
  proxy.dropAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    proxy.dropAll();
  });
  return proxy;
}
