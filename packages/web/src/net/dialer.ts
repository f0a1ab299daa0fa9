import { connect, isIP, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SecureContext } from 'node:tls';
import { BoundedMap } from '../bounded-map.ts';
import { nodeHttp, nodeTls } from '../libraries.ts';
import { isLocalName, isPrivateAddress } from './address.ts';
import type { Names } from './names.ts';
import type { Endpoint, ProxyServer } from './proxies.ts';
import { Refusal } from './transport.ts';

export interface Route extends Endpoint {
  proxy: ProxyServer | undefined;
  allowPrivate: boolean;
}

const NEXT_ADDRESS_MS = 250;
const MAX_ADDRESSES = 6;
/** Behind a proxy there may be no DNS at all. */
const PROXIED_LOOKUP_MS = 1000;

/** The sockets of one connection in the making, so that it can be dropped at any stage. */
export class Attempt {
  readonly #sockets: Socket[] = [];
  #dropped = false;

  open<Opened extends Socket>(make: () => Opened): Opened {
    if (this.#dropped) throw new Refusal('connect', 'dropped');
    const socket = make();
    // Whoever waits on the socket hears its errors; between two stages nobody does.
    this.#sockets.push(socket.on('error', () => {}));
    return socket;
  }

  drop(): void {
    this.#dropped = true;
    for (const socket of this.#sockets) socket.destroy();
  }
}

/** Opens sockets, and is the one place where addresses are checked: it connects to the very ones that it checked. */
export class Dialer {
  readonly #names: Names;
  readonly #insecure: boolean;
  readonly #ca: string | undefined;
  readonly #sessions = new BoundedMap<Buffer>(500);
  #context: SecureContext | undefined;

  constructor(names: Names, insecure: boolean, ca: string | undefined) {
    this.#names = names;
    this.#insecure = insecure;
    this.#ca = ca;
  }

  /** A socket ready for HTTP. For an http URL behind a proxy, it leads to the proxy. */
  async dial(route: Route, attempt: Attempt): Promise<Socket> {
    const { proxy, allowPrivate } = route;
    if (proxy === undefined) return this.#direct(route, allowPrivate, attempt);
    if (!allowPrivate && (await this.#seemsPrivate(route))) throw new Refusal('private-address');
    const socket = await this.#direct(proxy, true, attempt);
    return route.secure ? this.#secure(await tunnel(socket, route, proxy), route, attempt) : socket;
  }

  async #direct(to: Endpoint, allowPrivate: boolean, attempt: Attempt): Promise<Socket> {
    const found = await this.#names.addressesOf(to.host, to.port).catch(refuse('dns'));
    if (found.length === 0) throw new Refusal('dns', `${to.host} has no address`);
    const allowed = allowPrivate ? found : found.filter((address) => !isPrivateAddress(address));
    if (allowed.length === 0) throw new Refusal('private-address');
    const socket = await connectToAny(byTurns(allowed), to.port, attempt).catch(refuse('connect'));
    return to.secure ? this.#secure(socket, to, attempt) : socket;
  }

  /** The proxy picks the address, so this goes by the name and by what it means here. */
  async #seemsPrivate({ host, port }: Endpoint): Promise<boolean> {
    if (isLocalName(host)) return true;
    const found = this.#names.addressesOf(host, port).catch((): string[] => []);
    return (await Promise.race([found, sleep(PROXIED_LOOKUP_MS, [], { ref: false })])).some(isPrivateAddress);
  }

  #secure(plain: Socket, { host, port }: Endpoint, attempt: Attempt): Promise<Socket> {
    const key = `${host}:${port}`;
    this.#context ??= nodeTls().createSecureContext({ ca: this.#ca });
    return new Promise<Socket>((resolve, reject) => {
      const socket = attempt.open(() =>
        nodeTls().connect({
          socket: plain,
          host,
          servername: isIP(host) === 0 ? host.replace(/\.$/, '') : undefined,
          secureContext: this.#context,
          session: this.#sessions.get(key),
          rejectUnauthorized: !this.#insecure,
          ALPNProtocols: ['http/1.1'],
        }),
      );
      socket.on('session', (session: Buffer) => this.#sessions.set(key, session));
      socket.once('secureConnect', () => resolve(socket)).once('error', reject);
      socket.once('close', () => reject('closed during the handshake'));
    }).catch((error: unknown) => {
      this.#sessions.delete(key);
      // A connection that broke says nothing about the certificate, and is worth another try.
      throw new Refusal((error as NodeJS.ErrnoException).code === 'ECONNRESET' ? 'connect' : 'tls', error);
    });
  }
}

function refuse(reason: 'dns' | 'connect'): (error: unknown) => never {
  return (error) => {
    throw new Refusal(reason, error);
  };
}

/** Alternates the families, so that a broken one costs one step. */
function byTurns(addresses: string[]): string[] {
  const v4 = addresses.filter((address) => isIP(address) === 4);
  const v6 = addresses.filter((address) => isIP(address) === 6);
  const mixed = addresses.flatMap((_, i) => [...v4.slice(i, i + 1), ...v6.slice(i, i + 1)]);
  return mixed.slice(0, MAX_ADDRESSES);
}

/** Starts the next address while a slow one goes on. Node's own way gives up on each after 250 ms. */
function connectToAny(addresses: string[], port: number, attempt: Attempt): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const waiting = [...addresses];
    const racing = new Set<Socket>();
    let timer: NodeJS.Timeout | undefined;
    let firstError: unknown;
    const next = (): void => {
      clearTimeout(timer);
      const host = waiting.shift();
      if (host === undefined) {
        if (racing.size === 0) reject(firstError);
        return;
      }
      let socket: Socket;
      try {
        socket = attempt.open(() => connect({ host, port, noDelay: true }));
      } catch (error) {
        reject(error);
        return;
      }
      racing.add(socket);
      if (waiting.length > 0) timer = setTimeout(next, NEXT_ADDRESS_MS);
      socket.once('error', (error) => {
        firstError ??= error;
      });
      socket.once('close', () => racing.delete(socket) && next());
      socket.once('connect', () => {
        clearTimeout(timer);
        for (const other of racing) if (other !== socket) other.destroy();
        racing.clear();
        resolve(socket);
      });
    };
    next();
  });
}

function tunnel(socket: Socket, { host, port }: Endpoint, { authorization }: ProxyServer): Promise<Socket> {
  const path = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  const headers = {
    host: path,
    connection: 'keep-alive',
    ...(authorization && { 'proxy-authorization': authorization }),
  };
  return new Promise((resolve, reject) => {
    nodeHttp()
      .request({ method: 'CONNECT', path, headers, createConnection: () => socket })
      .on('error', (error) => reject(new Refusal('connect', error)))
      .once('connect', ({ statusCode = 0 }) => {
        if (statusCode >= 200 && statusCode < 300) return resolve(socket);
        socket.destroy();
        reject(new Refusal('connect', `the proxy answered ${statusCode}`));
      })
      .end();
  });
}
