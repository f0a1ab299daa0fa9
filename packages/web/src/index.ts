import { agentToken, type Outcome, originOf, type Web, type WebRequest, type WebSettings } from '@trawl/core';
import { Budget } from './body/held.ts';
import { BoundedMap } from './bounded-map.ts';
import { Exchange } from './exchange.ts';
import { undiciClient } from './libraries.ts';
import { type Fetch, fetchTransport } from './net/custom-fetch.ts';
import { Dialer } from './net/dialer.ts';
import { lenientTransport } from './net/lenient.ts';
import { type NameSources, Names } from './net/names.ts';
import { Pool } from './net/pool.ts';
import { type Environment, proxyChooser } from './net/proxies.ts';
import { router } from './net/route.ts';
import type { Reading } from './reply.ts';
import { RequestHeaders } from './request-headers.ts';

export { isPrivateAddress } from './net/address.ts';
export type { Fetch } from './net/custom-fetch.ts';
export { type ReadOptions, type ReadResponse, readResponse } from './read-page.ts';

/** What is otherwise taken from the machine. */
export interface Machine extends NameSources {
  env?: Environment;
  /** The certificates to trust, in PEM. */
  ca?: string;
}

const MAX_HELD_BYTES = 32 * 1024 * 1024;
const MAX_LENIENT_ORIGINS = 1000;
const CLOSED: Outcome = { kind: 'failed', reason: 'connect', detail: 'the crawler is stopping' };

/** With `fetch`, that stands in for the network. Throws a `UsageError` for a proxy that cannot be used. */
export function createWeb(settings: WebSettings, fetch?: Fetch, machine: Machine = {}): Web {
  const reading: Reading = {
    settings,
    agent: agentToken(settings.userAgent),
    headers: new RequestHeaders(settings.userAgent, settings.credentials),
    budget: new Budget(MAX_HELD_BYTES),
  };
  const custom = fetch && fetchTransport(fetch);
  const names = new Names(settings.resolve, machine);
  const dialer = new Dialer(names, settings.insecure, machine.ca);
  const route = router(proxyChooser(settings.proxy, custom ? {} : (machine.env ?? process.env)));
  const pool = new Pool(dialer, route, settings.concurrency);
  // Loaded at the first request, it would make that one late for its slot, and so bunch it with the next.
  if (custom === undefined) undiciClient();
  const lenient = lenientTransport(dialer, route);
  const lenientOrigins = new BoundedMap<true>(MAX_LENIENT_ORIGINS);
  const open = new Set<Exchange>();
  let closed = false;

  function start(request: WebRequest, resolve: (outcome: Outcome) => void): void {
    const isLenient = request.lenient || (lenientOrigins.size > 0 && lenientOrigins.has(originOf(request.url)));
    const transport = custom ?? (isLenient ? lenient : pool);
    const exchange = new Exchange(request, reading, (outcome) => {
      open.delete(exchange);
      if (transport === pool && outcome.kind === 'failed' && outcome.reason === 'protocol') outcome.tryLenient = true;
      // Only once it has helped, since a lenient origin does without kept-alive connections.
      if (request.lenient && outcome.kind !== 'failed') lenientOrigins.set(originOf(request.url), true);
      resolve(outcome);
    });
    open.add(exchange);
    exchange.start(transport);
  }

  return {
    fetch: (request) => new Promise((resolve) => (closed ? resolve(CLOSED) : start(request, resolve))),
    async close() {
      closed = true;
      for (const exchange of open) exchange.finish(CLOSED);
      pool.close();
      names.close();
    },
  };
}
