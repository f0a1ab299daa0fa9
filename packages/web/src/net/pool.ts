import { originOf } from '@trawl/core';
import type { Client, Dispatcher } from 'undici';
import { copyOf } from '../cache.ts';
import { undiciClient } from '../libraries.ts';
import { Attempt, type Dialer, type Route } from './dialer.ts';
import { addressed, MAX_HEADER_BYTES, type Router } from './route.ts';
import type { Flow, Outgoing, Receiver, Transport } from './transport.ts';

/** Shared, since the error that undici would make costs 30 µs for its stack, on every socket that is closed. */
const DROPPED = new Error('the connection was dropped');

/** After an overload, this many sockets fewer are kept open, which leaves descriptors for files and the store. */
const HEADROOM_SOCKETS = 24;
const MIN_SOCKETS = 8;
const SHRINK_MS = 10_000;
const AT_SOCKET_LIMIT = Object.assign(new Error('this process is near its limit of open files'), { code: 'EMFILE' });

/** One socket at most, with one request on it at most. */
class Connection {
  readonly key: string;
  readonly route: Route;
  readonly client: Client;
  #attempt: Attempt | undefined;

  constructor(key: string, origin: string, route: Route, dialer: Dialer) {
    this.key = key;
    this.route = route;
    this.client = new (undiciClient())(origin, {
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
export class Pool {
  readonly #route: Router;
  readonly #maxIdle: number;
  /** Keyed by dialer profile, `allowPrivate` and origin: a socket never serves a request that could not have opened it. */
  readonly #idleByKey = new Map<string, Connection[]>();
  /** The longest idle first. */
  readonly #idle = new Set<Connection>();
  /** Idle and busy. */
  #connections = 0;
  #maxConnections = 0;
  #shrunkUntil = 0;

  constructor(route: Router, maxIdle: number) {
    this.#route = route;
    this.#maxIdle = maxIdle;
  }

  transport(dialer: Dialer): Transport {
    return { send: (outgoing, receiver) => this.#send(dialer, outgoing, receiver) };
  }

  /** Frees the idle sockets, and for a while keeps the number of all sockets below what proved too many. */
  shrink(): void {
    if (performance.now() >= this.#shrunkUntil) {
      this.#maxConnections = Math.max(MIN_SOCKETS, this.#connections - HEADROOM_SOCKETS);
      this.#shrunkUntil = performance.now() + SHRINK_MS;
    }
    this.close();
  }

  discard(connection: Connection): void {
    this.#connections--;
    connection.destroy();
  }

  release(connection: Connection): void {
    const siblings = this.#idleByKey.get(connection.key);
    if (siblings === undefined) this.#idleByKey.set(connection.key, [connection]);
    else siblings.push(connection);
    this.#idle.add(connection);
    if (this.#idle.size > this.#maxIdle) this.#discardOldestIdle();
  }

  close(): void {
    for (const connection of this.#idle) this.discard(connection);
    this.#idle.clear();
    this.#idleByKey.clear();
  }

  #send(dialer: Dialer, outgoing: Outgoing, receiver: Receiver): Flow {
    const key = dialer.profile + (outgoing.allowPrivate ? '+' : '-') + originOf(outgoing.url);
    const connection = this.#take(key, -1) ?? this.#open(key, outgoing, dialer);
    const { path, headers } = addressed(outgoing, connection.route);
    const call = new Call(this, connection, receiver);
    connection.client.dispatch({ method: 'GET', path, headers }, call);
    return call;
  }

  #open(key: string, outgoing: Outgoing, dialer: Dialer): Connection {
    if (this.#connections >= this.#maxConnections && performance.now() < this.#shrunkUntil) {
      if (this.#idle.size === 0) throw AT_SOCKET_LIMIT;
      this.#discardOldestIdle();
    }
    const connection = new Connection(copyOf(key), copyOf(originOf(outgoing.url)), this.#route(outgoing), dialer);
    this.#connections++;
    return connection;
  }

  #discardOldestIdle(): void {
    const [oldest] = this.#idle;
    const connection = oldest && this.#take(oldest.key, 0);
    if (connection !== undefined) this.discard(connection);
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
    if (this.#connection !== undefined) this.#pool.discard(this.#connection);
    this.#connection = undefined;
  }
}
