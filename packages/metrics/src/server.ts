import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, type ListenAddress, type Log, messageOf, TrawlError } from '@trawl/core';
import { prometheusContentType } from 'prom-client';

interface Sources {
  scrape(): Promise<string>;
  isReady(): boolean;
}

type Reply = [status: number, body: string, contentType?: string];

const LISTEN_FAULTS: Record<string, string> = {
  EACCES: 'permission denied',
  EADDRINUSE: 'the port is in use',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'no such host',
};

const shown = (host: string, port: number): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

export async function serve(address: ListenAddress, sources: Sources, log: Log): Promise<{ close(): Promise<void> }> {
  const server = createServer(async (request, response) => {
    const [status, body, contentType = 'text/plain; charset=utf-8'] = await replyTo(request, sources).catch(
      (error: unknown): Reply => [500, `${messageOf(error)}\n`],
    );
    response.writeHead(status, { 'content-type': contentType, allow: 'GET, HEAD' }).end(body);
  });
  try {
    await once(server.listen(address.port, address.host), 'listening');
  } catch (error) {
    const fault = LISTEN_FAULTS[codeOf(error) ?? ''] ?? messageOf(error);
    throw new TrawlError(
      `Cannot serve metrics on ${shown(address.host, address.port)} (${fault}). Give --metrics-port another address.`,
      { cause: error },
    );
  }
  server.on('error', (error) => log('warn', `The metrics port could not take a connection (${messageOf(error)}).`));
  const { port } = server.address() as AddressInfo;
  log('info', `Metrics are at http://${shown(address.host, port)}/metrics`, { port });

  return {
    close: (): Promise<void> =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function replyTo({ method, url = '' }: IncomingMessage, sources: Sources): Promise<Reply> {
  if (method !== 'GET' && method !== 'HEAD') return [405, 'Use GET.\n'];
  switch (url.split('?')[0]) {
    case '/metrics':
      return [200, await sources.scrape(), prometheusContentType];
    // The liveness check does not ask the store: restarting every worker would not mend Redis.
    case '/healthz':
      return [200, 'ok\n'];
    case '/readyz':
      return sources.isReady() ? [200, 'ok\n'] : [503, 'not ready\n'];
    default:
      return [404, 'Try /metrics, /healthz or /readyz.\n'];
  }
}
