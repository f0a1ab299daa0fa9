import { isIP, type Socket } from 'node:net';
import type { SecureContext, TLSSocket } from 'node:tls';
import { type Cache, createCache } from '../cache.ts';
import { nodeTls } from '../libraries.ts';
import { requireSpareDescriptors } from './overload.ts';

const MAX_SESSIONS = 500;

export interface Handshake {
  host: string;
  insecure: boolean;
  /** A resumed session is not verified again, so connections that differ in trust must differ in this key. */
  sessionKey: string;
}

/** Starts TLS on open sockets, with one set of trusted certificates and one session cache for the process. */
export class TlsClient {
  readonly #ca: string | undefined;
  #context: SecureContext | undefined;
  #sessions: Cache<Buffer> | undefined;

  constructor(ca: string | undefined) {
    this.#ca = ca;
  }

  connect(plain: Socket, { host, insecure, sessionKey }: Handshake): TLSSocket {
    if (this.#context === undefined) {
      // OpenSSL silently trusts nobody if it cannot open the system's certificates.
      requireSpareDescriptors(1);
      this.#context = nodeTls().createSecureContext({ ca: this.#ca });
    }
    this.#sessions ??= createCache(MAX_SESSIONS);
    const sessions = this.#sessions;
    const socket = nodeTls().connect({
      socket: plain,
      host,
      servername: isIP(host) === 0 ? host.replace(/\.$/, '') : undefined,
      secureContext: this.#context,
      session: sessions.get(sessionKey),
      rejectUnauthorized: !insecure,
      ALPNProtocols: ['http/1.1'],
    });
    return socket.on('session', (session: Buffer) => sessions.set(sessionKey, session));
  }

  forget(sessionKey: string): void {
    this.#sessions?.delete(sessionKey);
  }
}
