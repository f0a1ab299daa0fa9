import { originOf } from '@trawl/core';
import type { Client, Dispatcher } from 'undici';
import { copyOf } from '../bounded-map.ts';
import { undiciClient } from '../libraries.ts';
import { Attempt, type Dialer, type Route } from './dialer.ts';
import { addressed, MAX_HEADER_BYTES, type Router } from './route.ts';
import type { Flow, Outgoing, Receiver, Transport } from './transport.ts';

/** Shared, since the error that undici would make costs 30 µs for its stack, on every socket that is closed. */
const DROPPED = new Error('the connection was dropped');

/** One socket at most, with one request on it at most. */
class Connection {
  readonly key: string;
  readonly route: Route;
  readonly client: Client;
  #attempt: Attempt | undefined;

  constructor(key: string, route: Route, dialer: Dialer) {
    this.key = key;
    this.route = route;
    this.client = new (undiciClient())(key.slice(1), {
      connect: (_, done) => {
        this.#attempt = new Attempt();
        dialer.dial(route, this.#attempt).then(
          (socket) => done(null, socket),
          (error: Error) => done(error, null),
        );
      },
      maxHeaderSize: MAX_HEADER_BYTES,
      // The exchange has one deadline for everything.
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveMaxTimeout: 30_000,
    });
  }

  destroy(): void {
    this.client.destroy(DROPPED, () => {});
    this.#attempt?.drop();
  }
}

/** undici's clients, kept alive between requests. Its own Agent bounds neither origins nor idle sockets. */
export class Pool implements Transport {
  readonly #dialer: Dialer;
  readonly #route: Router;
  readonly #maxIdle: number;
  /** By origin and leave to be private, so that a socket never serves a request that could not have opened it. */
  readonly #idleByKey = new Map<string, Connection[]>();
  /** The longest idle first. */
  readonly #idle = new Set<Connection>();

  constructor(dialer: Dialer, route: Router, maxIdle: number) {
    this.#dialer = dialer;
    this.#route = route;
    this.#maxIdle = maxIdle;
  }

  send(outgoing: Outgoing, receiver: Receiver): Flow {
    const key = (outgoing.allowPrivate ? '+' : '-') + originOf(outgoing.url);
    const connection = this.#take(key, -1) ?? this.#open(key, outgoing);
    const { path, headers } = addressed(outgoing, connection.route);
    const call = new Call(this, connection, receiver);
    connection.client.dispatch({ method: 'GET', path, headers }, call);
    return call;
  }

  release(connection: Connection): void {
    const siblings = this.#idleByKey.get(connection.key);
    if (siblings === undefined) this.#idleByKey.set(connection.key, [connection]);
    else siblings.push(connection);
    this.#idle.add(connection);
    if (this.#idle.size <= this.#maxIdle) return;
    const [oldest = connection] = this.#idle;
    this.#take(oldest.key, 0)?.destroy();
  }

  close(): void {
    for (const connection of this.#idle) connection.destroy();
    this.#idle.clear();
    this.#idleByKey.clear();
  }

  #open(key: string, outgoing: Outgoing): Connection {
    return new Connection(copyOf(key), this.#route(outgoing), this.#dialer);
  }

  /** The origin's longest idle connection (0) or its latest (-1), which is the likeliest to be alive. */
  #take(key: string, end: 0 | -1): Connection | undefined {
    const siblings = this.#idleByKey.get(key);
    const connection = end === 0 ? siblings?.shift() : siblings?.pop();
    if (siblings?.length === 0) this.#idleByKey.delete(key);
    if (connection !== undefined) this.#idle.delete(connection);
    return connection;
  }
}

/** One request, in the handler form that undici calls directly and that keeps the headers as they came. */
class Call implements Dispatcher.DispatchHandler, Flow {
  readonly #pool: Pool;
  readonly #receiver: Receiver;
  #connection: Connection | undefined;
  #resume: (() => void) | undefined;

  constructor(pool: Pool, connection: Connection, receiver: Receiver) {
    this.#pool = pool;
    this.#connection = connection;
    this.#receiver = receiver;
  }

  onConnect(): void {
    // undici requires this method. An abort destroys the client instead, which also works while it connects.
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void, statusText: string): boolean {
    this.#resume = resume;
    if (status >= 200) this.#receiver.head({ status, statusText, headers: raw.map((part) => part.toString('latin1')) });
    return true;
  }

  onData(chunk: Buffer): boolean {
    return this.#receiver.data(chunk);
  }

  onComplete(): void {
    if (this.#connection !== undefined) this.#pool.release(this.#connection);
    this.#connection = undefined;
    this.#receiver.end();
  }

  onError(error: Error): void {
    // Not at once: undici may be in the middle of `dispatch`, or of its own clean-up.
    queueMicrotask(() => {
      this.abort();
      this.#receiver.fail(error);
    });
  }

  resume(): void {
    // All of undici's parsers share one state, and this may be called from inside another's callback.
    queueMicrotask(() => this.#connection && this.#resume?.());
  }

  abort(): void {
    this.#connection?.destroy();
    this.#connection = undefined;
  }
}
