import { lookup, Resolver } from 'node:dns/promises';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '@trawl/core';
import { type Cache, copyOf, createCache } from '../cache.ts';
import { isLocalName, withoutBrackets } from './address.ts';
import { findShortage, requireSpareDescriptors } from './overload.ts';

/** Where names are looked up. Each defaults to the machine's own. */
export interface NameSources {
  hostsFile?: string;
  dnsServers?: string[];
  systemLookup?: (host: string) => Promise<string[]>;
}

interface Entry {
  addresses: Promise<string[]>;
  expires: number;
}

const HOSTS_FILE = process.platform === 'win32' ? `${process.env.SystemRoot}/System32/drivers/etc/hosts` : '/etc/hosts';
const FOUND_MS = 60_000;
const NOT_FOUND_MS = 5000;
const SECOND_FAMILY_MS = 50;
const MAX_SYSTEM_LOOKUPS = 16;
const MAX_CACHED_NAMES = 10_000;
/** A lookup needs one or two. The rest is a margin for sockets that open or close while it runs. */
const LOOKUP_DESCRIPTORS = 8;

/** Reads `HOST:PORT:ADDRESS` entries, as curl's `--resolve` takes them, into addresses by `host:port`. */
export function parsePins(pins: string[]): Map<string, string[]> {
  const pinned = new Map<string, string[]>();
  for (const pin of pins) {
    const [, host = '', port, addresses = ''] = /^(\[.*?\]|[^:]*):(\d+):(.*)$/.exec(pin) ?? [];
    const name = withoutBrackets(URL.parse(`http://${host}/`)?.hostname ?? host);
    pinned.set(`${name}:${Number(port)}`, addresses.split(',').map(withoutBrackets));
  }
  return pinned;
}

/** Host names to addresses. It asks DNS itself, because `dns.lookup` would queue every host on a few threads. */
export class Names {
  readonly #sources: NameSources;
  #cache: Cache<Entry> | undefined;
  #hosts: Map<string, string[]> | undefined;
  #resolver: Resolver | undefined;
  #systemLookups = 0;
  #closed = false;

  constructor(sources: NameSources) {
    this.#sources = sources;
  }

  async addressesOf(host: string): Promise<string[]> {
    if (isIP(host) !== 0) return [host];
    const name = host.replace(/\.$/, '');
    this.#hosts ??= readHosts(this.#sources.hostsFile ?? HOSTS_FILE);
    return this.#hosts.get(name) ?? (/(?:^|\.)localhost$/.test(name) ? ['127.0.0.1', '::1'] : this.#cached(host));
  }

  close(): void {
    this.#closed = true;
    this.#resolver?.cancel();
  }

  #cached(host: string): Promise<string[]> {
    this.#cache ??= createCache(MAX_CACHED_NAMES);
    const known = this.#cache.get(host);
    if (known !== undefined && known.expires > performance.now()) return known.addresses;
    const entry = { addresses: this.#find(host), expires: performance.now() + FOUND_MS };
    this.#cache.set(copyOf(host), entry);
    entry.addresses.catch((error: unknown) => {
      entry.expires = codeOf(error) === 'ENOTFOUND' ? performance.now() + NOT_FOUND_MS : 0;
    });
    return entry.addresses;
  }

  /** Resolvers report a lack of descriptors as a fault of the name, so it is ruled out before, and after a failure. */
  async #find(host: string): Promise<string[]> {
    requireSpareDescriptors(LOOKUP_DESCRIPTORS);
    try {
      return await this.#ask(host);
    } catch (error) {
      requireSpareDescriptors(LOOKUP_DESCRIPTORS);
      throw error;
    }
  }

  async #ask(host: string): Promise<string[]> {
    if (isLocalName(host)) return this.#askSystem(host);
    try {
      return await this.#askDns(host);
    } catch (error) {
      // The system also knows search domains and a VPN's names, but a list of dead hosts must not queue for it.
      if (this.#closed || this.#systemLookups >= MAX_SYSTEM_LOOKUPS) throw error;
      if (findShortage(error) !== undefined) throw error;
      requireSpareDescriptors(LOOKUP_DESCRIPTORS);
      return this.#askSystem(host);
    }
  }

  async #askDns(host: string): Promise<string[]> {
    if (this.#resolver === undefined) {
      this.#resolver = new Resolver({ timeout: 2000, tries: 2 });
      if (this.#sources.dnsServers) this.#resolver.setServers(this.#sources.dnsServers);
    }
    const v4 = this.#resolver.resolve4(host);
    const v6 = this.#resolver.resolve6(host).catch((): string[] => []);
    try {
      const found = await v4;
      // Some servers never answer a question about IPv6.
      return [...found, ...(await Promise.race([v6, sleep(SECOND_FAMILY_MS, [], { ref: false })]))];
    } catch (error) {
      const found = await v6;
      if (found.length === 0) throw error;
      return found;
    }
  }

  async #askSystem(host: string): Promise<string[]> {
    this.#systemLookups++;
    try {
      return await (this.#sources.systemLookup?.(host) ??
        lookup(host, { all: true }).then((found) => found.map(({ address }) => address)));
    } finally {
      this.#systemLookups--;
    }
  }
}

function readHosts(path: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  let text: string;
  try {
    text = readFileSync(path, 'latin1');
  } catch (error) {
    if (findShortage(error) !== undefined) throw error;
    return hosts; // A machine need not have one.
  }
  for (const line of text.toLowerCase().split('\n')) {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    if (isIP(address) !== 0) for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
  }
  return hosts;
}
