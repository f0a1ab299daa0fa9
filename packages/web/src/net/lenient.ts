import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { authorityOf } from '@trawl/core';
import { nodeHttp } from '../libraries.ts';
import { Attempt, type Dialer, HTTP_1 } from './dialer.ts';
import { addressed, MAX_HEADER_BYTES, type Router } from './route.ts';
import type { Transport } from './transport.ts';

/** Node's lenient parser. Each request has its own connection, so a misread length cannot spill into the next. */
export function lenientTransport(dialer: Dialer, routeOf: Router): Transport {
  return {
    send(outgoing, receiver) {
      const route = routeOf(outgoing);
      const attempt = new Attempt();
      let body: IncomingMessage | undefined;
      const fail = (error: unknown): void => {
        // Bytes after a whole answer are an error to the parser, but take nothing from the answer.
        if (!body?.complete) receiver.fail(error);
      };
      const ask = (socket: Socket): void => {
        const { path, headers } = addressed(outgoing, route);
        const hasHost = headers.some((name, i) => i % 2 === 0 && name.toLowerCase() === 'host');
        const length = outgoing.body === undefined ? [] : ['Content-Length', String(outgoing.body.length)];
        const request = nodeHttp().request({
          method: outgoing.method,
          path,
          headers: [
            ...(hasHost ? [] : ['Host', authorityOf(outgoing.url)]),
            'Connection',
            'close',
            ...length,
            ...headers,
          ],
          createConnection: () => socket,
          insecureHTTPParser: true,
          maxHeaderSize: MAX_HEADER_BYTES,
        });
        request.on('error', fail).on('response', (response) => {
          body = response;
          const { statusCode = 0, statusMessage = '', rawHeaders } = response;
          response.on('error', fail).on('end', () => receiver.end());
          response.on('data', (chunk: Buffer) => receiver.data(chunk) || response.pause());
          receiver.head({ status: statusCode, statusText: statusMessage, headers: rawHeaders });
        });
        request.on('close', () => body ?? fail(new Error('closed without an answer'))).end(outgoing.body);
      };
      dialer.dial(route, attempt, HTTP_1).then(ask).catch(fail);
      return { resume: () => body?.resume(), abort: () => attempt.drop() };
    },
  };
}
